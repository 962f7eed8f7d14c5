// A MessageSource on librdkafka. It starts each partition at an explicit offset, and joins no
// consumer group.
#include <algorithm>
#include <set>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/stream/kafka_client.h"
#include "engine/stream/message_source.h"

namespace olap {
namespace {

static_assert(kLogBegin == RD_KAFKA_OFFSET_BEGINNING);

OlapMessage to_message(const rd_kafka_message_t& event) {
  return {event.partition,
          event.offset,
          rd_kafka_message_timestamp(&event, nullptr),
          {static_cast<const char*>(event.key), event.key_len},
          {static_cast<const char*>(event.payload), event.len}};
}

// A topic on one handle, and those of its partitions that are being fetched.
class Fetches {
 public:
  Fetches(rd_kafka_t* handle, const char* topic)
      : name_(topic), topic_(rd_kafka_topic_new(handle, topic, nullptr)) {
    check(topic_ != nullptr);
  }
  Fetches(const Fetches&) = delete;
  Fetches& operator=(const Fetches&) = delete;

  // librdkafka drops what it had queued for a partition that is stopped.
  ~Fetches() {
    for (const int32_t partition : started_) {
      rd_kafka_consume_stop(topic_.get(), partition);
    }
  }

  void start(int32_t partition, int64_t offset, rd_kafka_queue_t* queue) {
    check(rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue) == 0);
    started_.insert(partition);
  }

  // Into the partition's own queue, for take_first.
  void start(int32_t partition, int64_t offset) {
    discard_leftovers(partition);
    check(rd_kafka_consume_start(topic_.get(), partition, offset) == 0);
    started_.insert(partition);
  }

  // Ends the fetch if it has brought anything.
  KafkaEvent take_first(int32_t partition) {
    KafkaEvent event(rd_kafka_consume(topic_.get(), partition, 0));
    if (event) {
      rd_kafka_consume_stop(topic_.get(), partition);
      started_.erase(partition);
      discard_leftovers(partition);
    }
    return event;
  }

 private:
  // Until a read drops them, they make the queue look full, and the next fetch wait for a second.
  void discard_leftovers(int32_t partition) {
    const KafkaEvent none(rd_kafka_consume(topic_.get(), partition, 0));
  }

  void check(bool succeeded) const {
    if (!succeeded) {
      throw Error(sqlstate::kIoError, "cannot read topic \"" + name_ +
                                          "\": " + rd_kafka_err2str(rd_kafka_last_error()));
    }
  }

  std::string name_;
  KafkaPointer<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  std::set<int32_t> started_;
};

class KafkaSource final : public MessageSource {
 public:
  explicit KafkaSource(const OlapConsumerOptions& options)
      : name_(options.topic), client_(KafkaClient::for_topic(KafkaSettings(options), name_)) {
    fetches_.emplace(client_->surveyor().fetcher(), options.topic);
    sightings_.emplace(client_->surveyor().prober(), options.topic);
    lane_ = client_->join(name_);
    inbox_ = &lane_->open_inbox(name_);
  }
  KafkaSource(const KafkaSource&) = delete;
  KafkaSource& operator=(const KafkaSource&) = delete;

  ~KafkaSource() override {
    fetches_.reset();
    release(kept_.size());
    lane_->close_inbox(name_);
    client_->leave(name_);
  }

  void fetch_from(int32_t partition, int64_t offset) override {
    fetches_->start(partition, offset, lane_->queue());
  }

  void poll(MessageSink& sink) override {
    lane_->distribute();
    for (; !inbox_->empty(); inbox_->pop_front()) {
      if (deliver(*inbox_->front(), sink)) {
        kept_.push_back(std::move(inbox_->front()));
      } else {
        lane_->release(std::move(inbox_->front()));
      }
    }
  }

  void release(size_t count) override {
    for (; count > 0; --count, kept_.pop_front()) {
      lane_->release(std::move(kept_.front()));
    }
  }

  [[nodiscard]] bool is_full() const override { return lane_->is_full() && !kept_.empty(); }

  [[nodiscard]] int64_t fetched_end(int32_t partition) const override {
    int64_t begin = 0;
    int64_t end = OLAP_NO_OFFSET;
    rd_kafka_get_watermark_offsets(client_->surveyor().fetcher(), name_.c_str(), partition, &begin,
                                   &end);
    return std::max<int64_t>(end, OLAP_NO_OFFSET);
  }

  void request_survey(std::optional<int64_t> time) override {
    request_ = std::make_shared<SurveyRequest>(name_, time);
    client_->surveyor().submit(request_);
  }

  std::optional<Survey> take_survey() override {
    if (!request_ || !request_->done) {
      return std::nullopt;
    }
    client_->collect_errors();
    Survey survey = std::move(std::exchange(request_, nullptr)->result);
    if (survey.failure.empty()) {
      client_->forget_error();
    } else if (!client_->last_error().empty()) {
      survey.failure += " (" + client_->last_error() + ")";
    }
    return survey;
  }

  void request_sighting(int32_t partition, int64_t offset) override {
    sightings_->start(partition, offset);
  }

  std::optional<Sighting> take_sighting(int32_t partition) override {
    const KafkaEvent event = sightings_->take_first(partition);
    if (!event) {
      return std::nullopt;
    }
    switch (event->err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        return Sighting::of(to_message(*event));
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        return Sighting{};
      default:
        throw unreadable(*event);
    }
  }

 private:
  [[nodiscard]] Error unreadable(const rd_kafka_message_t& event) const {
    return Error(sqlstate::kIoError, "cannot read partition " + std::to_string(event.partition) +
                                         " of topic \"" + name_ +
                                         "\": " + rd_kafka_message_errstr(&event));
  }

  // True if the sink keeps the event.
  bool deliver(const rd_kafka_message_t& event, MessageSink& sink) const {
    switch (event.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        return sink.on_message(to_message(event));
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        sink.on_end_of_log(event.partition, event.offset);
        return false;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        sink.on_out_of_range(event.partition);
        return false;
      default:
        // librdkafka goes on after a batch that it could not read. Starting again loses nothing.
        throw unreadable(event);
    }
  }

  std::string name_;
  std::shared_ptr<KafkaClient> client_;
  std::shared_ptr<KafkaLane> lane_;
  std::optional<Fetches> fetches_;
  std::optional<Fetches> sightings_;
  KafkaLane::Inbox* inbox_ = nullptr;
  KafkaLane::Inbox kept_;
  std::shared_ptr<SurveyRequest> request_;
};

}  // namespace

std::unique_ptr<MessageSource> make_kafka_source(const OlapConsumerOptions& options) {
  return std::make_unique<KafkaSource>(options);
}

}  // namespace olap
