#include "engine/stream/consumer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "engine/runtime/error.h"

using olap::LogExtent;

namespace {

// How soon an added partition or an outage is noticed.
constexpr auto kSurveyInterval = std::chrono::milliseconds(5000);
constexpr auto kSurveyRetry = std::chrono::milliseconds(200);

}  // namespace

OlapConsumer::OlapConsumer(const OlapConsumerOptions& options,
                           std::unique_ptr<olap::MessageSource> source)
    : source_(std::move(source)),
      start_(options.position_count == 0 ? options.start : OLAP_START_EARLIEST),
      start_time_(options.start_time),
      fetch_(options.fetch) {
  for (const OlapPosition& position : std::span(options.positions, options.position_count)) {
    partitions_[position.partition] = {.taken = position.next, .next = position.next};
  }
}

OlapConsumerStatus OlapConsumer::poll(Clock::time_point now) {
  if (std::exchange(batch_is_out_, false)) {
    messages_ = {};
    source_->release();
  }
  if (std::optional<olap::Survey> survey = source_->take_survey()) {
    apply(std::move(*survey));
  }
  if (fault_.empty()) {
    source_->poll(*this);
  }
  if (!has_batch()) {
    source_->release();
  }
  request_survey_if_due(now);
  check_goals();
  return {
      .has_batch = has_batch(),
      .is_full = source_->is_full(),
      .trouble = trouble_.empty() ? nullptr : trouble_.c_str(),
      .fault = fault_.empty() ? nullptr : fault_.c_str(),
      .lost_partitions = all_lost_.data(),
      .lost_count = static_cast<int>(all_lost_.size()),
      .reached_mark = reached_mark_,
  };
}

OlapMessageBatch OlapConsumer::take() {
  advances_.clear();
  for (auto& [number, partition] : partitions_) {
    if (partition.next != partition.taken) {
      partition.end = std::max({partition.end, partition.next, source_->fetched_end(number)});
    } else if (partition.end == partition.taken_end) {
      continue;
    }
    advances_.push_back({number, partition.taken, partition.next, partition.end});
    partition.taken = partition.next;
    partition.taken_end = partition.end;
  }
  batch_is_out_ = true;
  return {messages_.data(), messages_.size(), advances_.data(), static_cast<int>(advances_.size())};
}

bool OlapConsumer::has_batch() const {
  return std::ranges::any_of(partitions_, [](const auto& entry) {
    return entry.second.next != entry.second.taken || entry.second.end != entry.second.taken_end;
  });
}

void OlapConsumer::on_message(const OlapMessage& message) {
  Partition& partition = partitions_[message.partition];
  if (message.offset >= partition.next) {
    partition.next = message.offset + 1;
    messages_.push_back(message);
  }
}

void OlapConsumer::on_end_of_log(int32_t partition, int64_t next) {
  partitions_[partition].next = std::max(partitions_[partition].next, next);
}

void OlapConsumer::on_out_of_range(int32_t partition) {
  lost_partition_ = lost_partition_.value_or(partition);
}

void OlapConsumer::request_survey_if_due(Clock::time_point now) {
  const bool urgent = wanted_mark_ > surveyed_mark_ || (lost_partition_ && fault_.empty());
  auto pause = urgent ? std::chrono::milliseconds(0) : kSurveyInterval;
  if (survey_failed_) {
    pause = kSurveyRetry;
  }
  if (surveying_ || (last_survey_ && now < *last_survey_ + pause)) {
    return;
  }
  source_->request_survey(start_ == OLAP_START_AT_TIME ? std::optional(start_time_) : std::nullopt);
  for (auto& [number, partition] : partitions_) {
    partition.surveyed = partition.next;
  }
  surveying_ = true;
  last_survey_ = now;
  surveyed_mark_ = wanted_mark_;
  survey_follows_loss_ = lost_partition_.has_value();
}

void OlapConsumer::apply(olap::Survey survey) {
  surveying_ = false;
  survey_failed_ = !survey.failure.empty();
  trouble_ = survey.failure;
  if (survey_failed_) {
    return;
  }
  if (survey_follows_loss_ && fault_.empty()) {
    explain_fault(survey.logs);
  }
  const OlapStart start = std::exchange(start_, OLAP_START_EARLIEST);
  for (const LogExtent& log : survey.logs) {
    follow(log, start);
  }
  if (fetch_) {
    notice_missing_partitions(survey.logs);
  }
  if (surveyed_mark_ > reached_mark_) {
    goals_.resize(std::min<size_t>(goals_.size(), 1));
    goals_.push_back({surveyed_mark_, std::move(survey.logs)});
  }
}

void OlapConsumer::follow(const LogExtent& log, OlapStart start) {
  if (!fetch_ && !partitions_.contains(log.partition)) {
    return;
  }
  Partition& partition = partitions_[log.partition];
  if (fetch_ && !partition.fetching) {
    if (partition.next == OLAP_NO_OFFSET) {
      const int64_t later = start == OLAP_START_LATEST ? log.end : log.at_time;
      partition.next = start == OLAP_START_EARLIEST ? log.begin : later;
    }
    // Do not wait for the broker to say so: the log may grow past the offset meanwhile.
    if (partition.next > log.end) {
      on_out_of_range(log.partition);
    } else {
      source_->fetch_from(log.partition, partition.next);
    }
    partition.fetching = true;
  }
  partition.end = std::max(log.end, partition.next);
}

// Kafka cannot remove a partition, except with its topic.
void OlapConsumer::notice_missing_partitions(const std::vector<LogExtent>& logs) {
  for (const auto& [number, partition] : partitions_) {
    if (partition.next != OLAP_NO_OFFSET && std::cmp_greater_equal(number, logs.size())) {
      on_out_of_range(number);
    }
  }
}

void OlapConsumer::explain_fault(const std::vector<LogExtent>& logs) {
  const int32_t number = lost_partition_.value_or(-1);
  const int64_t next = partitions_[number].next;
  const auto log = std::ranges::find(logs, number, &LogExtent::partition);
  fault_ = "partition " + std::to_string(number);
  if (log == logs.end()) {
    fault_ += " no longer exists: the topic was recreated";
  } else if (next < log->begin) {
    fault_ += " lost " + std::to_string(log->begin - next) + " messages, at offsets " +
              std::to_string(next) + " to " + std::to_string(log->begin - 1) +
              ", which Kafka removed before they were read";
  } else {
    fault_ += " does not reach offset " + std::to_string(next) +
              ", where reading stopped: the topic was recreated or truncated";
  }

  for (const auto& [other, partition] : partitions_) {
    const bool is_held = std::cmp_less(other, logs.size()) && partition.next >= logs[other].begin &&
                         partition.surveyed <= logs[other].end;
    if (other == number || (partition.next != OLAP_NO_OFFSET && !is_held)) {
      all_lost_.push_back(other);
    }
  }
  if (all_lost_.size() > 1) {
    fault_ += "; in all, " + std::to_string(all_lost_.size()) + " partitions have lost their place";
  }
}

void OlapConsumer::check_goals() {
  const auto is_taken = [this](const LogExtent& log) {
    const auto found = partitions_.find(log.partition);
    return found == partitions_.end() ? log.begin == log.end : found->second.taken >= log.end;
  };
  std::erase_if(goals_, [&](const Goal& goal) {
    if (!lost_partition_ && std::ranges::all_of(goal.logs, is_taken)) {
      reached_mark_ = std::max(reached_mark_, goal.mark);
    }
    return goal.mark <= reached_mark_;
  });
}

OlapConsumer* olap_consumer_open(const OlapConsumerOptions* options, OlapError* error) {
  OlapConsumer* consumer = nullptr;
  olap::guarded(error,
                [&] { consumer = new OlapConsumer(*options, olap::make_kafka_source(*options)); });
  return consumer;
}

void olap_consumer_close(OlapConsumer* consumer) {
  delete consumer;
}

bool olap_consumer_poll(OlapConsumer* consumer, OlapConsumerStatus* status, OlapError* error) {
  return olap::guarded(error, [&] { *status = consumer->poll(OlapConsumer::Clock::now()); });
}

bool olap_consumer_take(OlapConsumer* consumer, OlapMessageBatch* batch, OlapError* error) {
  return olap::guarded(error, [&] { *batch = consumer->take(); });
}

void olap_consumer_mark(OlapConsumer* consumer, int64_t mark) {
  consumer->mark(mark);
}
