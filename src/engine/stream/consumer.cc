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

// Replacing a log fails the fetch that is under way, and the next one waits for twice this long. So
// messages that keep arriving at shorter intervals, with prefetching never held up, are of one log.
constexpr auto kSilence = std::chrono::milliseconds(250);

std::string replaced_log_fault(int32_t partition, const std::string& symptom) {
  return "partition " + std::to_string(partition) + " " + symptom +
         ": the topic was recreated or truncated. Call olap.seek_stream: with 'earliest' if it was "
         "recreated, or else with the offset or time at which it was cut.";
}

int64_t kafka_time_now() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_1970).count();
}

}  // namespace

OlapConsumer::OlapConsumer(const OlapConsumerOptions& options,
                           std::unique_ptr<olap::MessageSource> source)
    : source_(std::move(source)),
      wanted_(options.partitions.ranges, options.partitions.ranges + options.partitions.count),
      start_(options.position_count == 0 ? options.start : OLAP_START_EARLIEST),
      start_time_(options.start_time),
      fetch_(options.fetch),
      check_(*source_) {
  for (const auto& [number, next, witness] : std::span(options.positions, options.position_count)) {
    if (is_wanted(number)) {
      partitions_[number] = {.taken = next, .offered = next, .next = next, .witness = witness};
    }
  }
}

bool OlapConsumer::is_wanted(int32_t partition) const {
  return olap_partition_set_has({wanted_.data(), static_cast<int>(wanted_.size())}, partition);
}

OlapConsumerStatus OlapConsumer::poll(Clock::time_point now) {
  if (std::optional<olap::Survey> survey = source_->take_survey()) {
    apply(std::move(*survey));
  }
  if (fault_.empty()) {
    receive(now);
  }
  request_survey_if_due(now);
  check_goals();
  return {
      .has_batch = has_batch(),
      .is_full = source_->is_full(),
      .trouble = trouble_.empty() ? nullptr : trouble_.c_str(),
      // What came before the loss is taken first.
      .fault = fault_.empty() || !messages_.empty() ? nullptr : fault_.c_str(),
      .reached_mark = reached_mark_,
  };
}

void OlapConsumer::receive(Clock::time_point now) {
  const size_t before = messages_.size();
  source_->poll(*this);
  if (now - last_arrival_ >= kSilence || source_->is_full() || was_full_) {
    ++doubts_;
  }
  if (messages_.size() > before) {
    last_arrival_ = now;
  }
}

OlapOffer OlapConsumer::offer() {
  if (!offered_) {
    begin_offer();
  }
  if (!check_.poll()) {
    return {};
  }
  adopt_witnesses();
  if (!check_.failed().empty()) {
    refuse_replaced_log(*check_.failed().begin());
  }
  return {true, messages_.data(), offered_.value_or(0)};
}

// A check vouches for all that arrived before it began.
void OlapConsumer::begin_offer() {
  const bool checks_all = has_unchecked_goal() && !lost_partition_;
  for (auto& [number, partition] : partitions_) {
    const bool is_doubted = partition.next != partition.taken && partition.checked_doubts < doubts_;
    partition.offered = partition.next;
    if (partition.skipped_to != OLAP_NO_OFFSET) {
      check_.start_search(number);
    } else if (partition.fetching && (checks_all || is_doubted)) {
      partition.checked_doubts = doubts_;
      check_.start(number, partition.witness);
    }
  }
  for (Goal& goal : goals_) {
    goal.check_has_begun = true;
  }
  offered_ = messages_.size();
  was_full_ = source_->is_full();
}

// Without one, the same offsets would be skipped in a log that replaces this one.
void OlapConsumer::adopt_witnesses() {
  for (const auto& [number, seen] : check_.take_found()) {
    Partition& partition = partitions_[number];
    if (seen.offset != OLAP_NO_OFFSET && seen.offset < partition.skipped_to) {
      partition.witness = {seen.offset, seen.hash, std::max(seen.timestamp, kafka_time_now())};
      partition.taken_end = OLAP_NO_OFFSET;  // so that the next batch stores it
    }
    partition.skipped_to = OLAP_NO_OFFSET;
  }
}

void OlapConsumer::refuse_replaced_log(int32_t number) {
  lost_partition_ = number;
  fault_ = replaced_log_fault(number, "no longer has the message that was read at offset " +
                                          std::to_string(partitions_[number].witness.offset));
  source_->release(std::exchange(messages_, {}).size());
  offered_ = 0;
  for (auto& [other, partition] : partitions_) {
    partition.next = partition.offered = partition.taken;
  }
}

void OlapConsumer::note_taken_messages(size_t count) {
  for (const OlapMessage& message : std::span(messages_).first(count)) {
    Partition& partition = partitions_[message.partition];
    partition.last_taken = &message;
    partition.witness.horizon = std::max(partition.witness.horizon, message.timestamp);
  }
  for (auto& [number, partition] : partitions_) {
    const OlapMessage* last = std::exchange(partition.last_taken, nullptr);
    if (last != nullptr && last->offset > partition.witness.offset) {
      partition.witness = {last->offset, olap::Sighting::of(*last).hash,
                           std::max(partition.witness.horizon, kafka_time_now())};
    }
  }
}

OlapAdvances OlapConsumer::take(size_t count) {
  const size_t offered = offered_.value_or(0);
  std::map<int32_t, int64_t> first_left;
  for (const OlapMessage& message : std::span(messages_).first(offered).subspan(count)) {
    first_left.try_emplace(message.partition, message.offset);
  }
  note_taken_messages(count);
  advances_.clear();
  for (auto& [number, partition] : partitions_) {
    const int64_t next = first_left.contains(number) ? first_left[number] : partition.offered;
    if (next != partition.taken) {
      partition.end = std::max({partition.end, partition.next, source_->fetched_end(number)});
    } else if (next == OLAP_NO_OFFSET || partition.end == partition.taken_end) {
      continue;
    }
    advances_.push_back({partition.taken, {number, next, partition.witness}, partition.end});
    partition.taken = next;
    partition.taken_end = partition.end;
  }
  // A new vector, so that an idle stream does not keep the memory of its largest batch.
  messages_ = std::vector(messages_.begin() + static_cast<ptrdiff_t>(count), messages_.end());
  source_->release(count);
  offered_ = count < offered ? std::optional(offered - count) : std::nullopt;
  return {advances_.data(), static_cast<int>(advances_.size())};
}

bool OlapConsumer::has_unchecked_goal() const {
  return !std::ranges::all_of(goals_, &Goal::check_has_begun);
}

bool OlapConsumer::has_batch() const {
  return offered_ || has_unchecked_goal() ||
         std::ranges::any_of(partitions_, [](const auto& entry) {
           const Partition& partition = entry.second;
           return partition.next != partition.taken || partition.end != partition.taken_end;
         });
}

bool OlapConsumer::on_message(const OlapMessage& message) {
  Partition& partition = partitions_[message.partition];
  if (message.offset < partition.next) {
    return false;
  }
  messages_.push_back(message);
  partition.next = message.offset + 1;
  return true;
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
  notice_missing_partitions(survey.logs.size());
  std::erase_if(survey.logs, [this](const LogExtent& log) { return !is_wanted(log.partition); });
  const OlapStart start = std::exchange(start_, OLAP_START_EARLIEST);
  for (const LogExtent& log : survey.logs) {
    follow(log, start);
  }
  if (surveyed_mark_ > goal_mark_) {
    goal_mark_ = surveyed_mark_;
    goals_.resize(std::min<size_t>(goals_.size(), 1));
    goals_.push_back({goal_mark_, std::move(survey.logs), !fetch_});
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
      if (partition.witness.offset == OLAP_NO_OFFSET && partition.next > log.begin) {
        partition.skipped_to = partition.next;
      }
    }
    partition.fetching = true;
  }
  partition.end = std::max(log.end, partition.next);
}

// Kafka cannot remove a partition, except with its topic.
void OlapConsumer::notice_missing_partitions(size_t count) {
  const auto missing = partitions_.lower_bound(static_cast<int32_t>(count));
  if (fetch_ && missing != partitions_.end()) {
    on_out_of_range(missing->first);
  }
}

void OlapConsumer::explain_fault(const std::vector<LogExtent>& logs) {
  const int32_t number = lost_partition_.value_or(-1);
  const int64_t next = partitions_[number].next;
  const auto log = std::ranges::find(logs, number, &LogExtent::partition);
  if (log == logs.end()) {
    fault_ = replaced_log_fault(number, "no longer exists");
  } else if (next < log->begin) {
    fault_ = "partition " + std::to_string(number) + " lost " + std::to_string(log->begin - next) +
             " messages, at offsets " + std::to_string(next) + " to " +
             std::to_string(log->begin - 1) +
             ", which Kafka removed before they were read. To go on with those that are left, call "
             "olap.seek_stream with 'earliest'.";
  } else {
    fault_ = replaced_log_fault(
        number, "does not reach offset " + std::to_string(next) + ", where reading stopped");
  }
}

void OlapConsumer::check_goals() {
  const auto is_taken = [this](const LogExtent& log) {
    const auto found = partitions_.find(log.partition);
    return found == partitions_.end() ? log.begin == log.end : found->second.taken >= log.end;
  };
  if (lost_partition_ || check_.is_running()) {
    return;
  }
  std::erase_if(goals_, [&](const Goal& goal) {
    if (goal.check_has_begun && std::ranges::all_of(goal.logs, is_taken)) {
      reached_mark_ = std::max(reached_mark_, goal.mark);
    }
    return goal.mark <= reached_mark_;
  });
}

bool olap_partition_set_has(OlapPartitionSet set, int32_t partition) {
  return set.count == 0 || std::ranges::any_of(std::span(set.ranges, set.count), [&](auto range) {
           return range.first <= partition && partition <= range.last;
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

bool olap_consumer_offer(OlapConsumer* consumer, OlapOffer* offer, OlapError* error) {
  return olap::guarded(error, [&] { *offer = consumer->offer(); });
}

bool olap_consumer_take(OlapConsumer* consumer, size_t count, OlapAdvances* advances,
                        OlapError* error) {
  return olap::guarded(error, [&] { *advances = consumer->take(count); });
}

void olap_consumer_mark(OlapConsumer* consumer, int64_t mark) {
  consumer->mark(mark);
}
