// A MessageSource on librdkafka.
//
// It starts each partition at an explicit offset and joins no consumer group. The topics of one
// cluster share a client, and so its threads, connections and prefetch queue.
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/stream/kafka_surveyor.h"
#include "engine/stream/message_source.h"

namespace olap {
namespace {

using Event = KafkaPointer<rd_kafka_message_t, rd_kafka_message_destroy>;

// A client stops handing out events when its topics hold this much, so it bounds a batch too.
constexpr size_t kHeldBytesLimit = size_t{32} << 20;
// What librdkafka and a batch spend on a message, beside its bytes.
constexpr size_t kEventOverhead = 384;
// So much at once suggests that the prefetch queue had filled.
constexpr size_t kBacklogBytes = size_t{4} << 20;
constexpr size_t kEventsPerRead = 64;

// The events of one topic, from their arrival until they are released.
using Inbox = std::deque<Event>;

size_t weigh(const Event& event) {
  return event->len + event->key_len + kEventOverhead;
}

class Client {
 public:
  explicit Client(KafkaSettings settings)
      : settings_(std::move(settings)),
        surveyor_(connect(), connect()),
        queue_(rd_kafka_queue_new(surveyor_.fetcher())) {}

  // A client can read a partition only once, so a second table on a topic gets another client.
  static std::shared_ptr<Client> for_topic(KafkaSettings settings, const std::string& topic) {
    static std::vector<std::weak_ptr<Client>> clients;
    std::erase_if(clients, [](const std::weak_ptr<Client>& client) { return client.expired(); });
    for (const std::weak_ptr<Client>& known : clients) {
      std::shared_ptr<Client> client = known.lock();
      if (client->settings_ == settings && !client->inboxes_.contains(topic)) {
        return client;
      }
    }
    auto client = std::make_shared<Client>(std::move(settings));
    clients.push_back(client);
    return client;
  }

  Surveyor& surveyor() { return surveyor_; }
  rd_kafka_queue_t* queue() { return queue_.get(); }
  [[nodiscard]] bool is_full() const { return held_bytes_ >= kHeldBytesLimit; }
  // Surveys only time out; this says why.
  [[nodiscard]] const std::string& last_error() const { return last_error_; }
  void forget_error() { last_error_.clear(); }

  Inbox& open_inbox(const std::string& topic) { return inboxes_[topic]; }

  // Frees the inbox's first events.
  void release(Inbox& inbox, size_t count) {
    const auto end = inbox.begin() + static_cast<ptrdiff_t>(count);
    std::for_each(inbox.begin(), end, [this](const Event& event) { held_bytes_ -= weigh(event); });
    inbox.erase(inbox.begin(), end);
  }

  void close_inbox(const std::string& topic) {
    release(inboxes_[topic], inboxes_[topic].size());
    inboxes_.erase(topic);
  }

  void distribute() {
    rd_kafka_poll(surveyor_.fetcher(), 0);
    rd_kafka_poll(surveyor_.prober(), 0);
    const size_t held_before = held_bytes_;
    std::array<rd_kafka_message_t*, kEventsPerRead> events{};
    while (!is_full() && rd_kafka_queue_length(queue()) > 0) {
      const ssize_t count = rd_kafka_consume_batch_queue(queue(), 0, events.data(), events.size());
      for (ssize_t i = 0; i < count; ++i) {
        deliver(Event(events[i]));
      }
    }
    if (held_bytes_ - held_before >= kBacklogBytes) {
      const auto events_of = [](const auto& entry) { return entry.second.size(); };
      surveyor_.wake_fetcher(std::ranges::max_element(inboxes_, {}, events_of)->first);
    }
  }

 private:
  KafkaHandle connect() {
    KafkaConf conf = settings_.to_conf();
    rd_kafka_conf_set_opaque(conf.get(), this);
    rd_kafka_conf_set_error_cb(conf.get(), on_error);
    char reason[sizeof(OlapError::message)];
    KafkaHandle handle(rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), reason, sizeof reason));
    if (!handle) {
      throw Error(sqlstate::kInvalidParameter, reason);
    }
    std::ignore = conf.release();  // The handle owns it now.
    return handle;
  }

  // Called only from rd_kafka_poll.
  static void on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) noexcept {
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      static_cast<Client*>(self)->last_error_ = reason;
    }
  }

  void deliver(Event event) {
    const auto found = event->rkt == nullptr
                           ? inboxes_.end()
                           : inboxes_.find(std::string_view(rd_kafka_topic_name(event->rkt)));
    if (found != inboxes_.end()) {
      found->second.push_back(std::move(event));
      held_bytes_ += weigh(found->second.back());
    }
  }

  KafkaSettings settings_;
  std::string last_error_;
  Surveyor surveyor_;
  KafkaPointer<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::map<std::string, Inbox, std::less<>> inboxes_;
  size_t held_bytes_ = 0;
};

class KafkaSource final : public MessageSource {
 public:
  explicit KafkaSource(const OlapConsumerOptions& options)
      : name_(options.topic),
        client_(Client::for_topic(KafkaSettings(options), name_)),
        topic_(rd_kafka_topic_new(client_->surveyor().fetcher(), options.topic, nullptr)) {
    if (!topic_) {
      throw_last_error();
    }
    inbox_ = &client_->open_inbox(name_);
  }
  KafkaSource(const KafkaSource&) = delete;
  KafkaSource& operator=(const KafkaSource&) = delete;

  // librdkafka drops what it had queued for a partition that is stopped.
  ~KafkaSource() override {
    for (const int32_t partition : started_) {
      rd_kafka_consume_stop(topic_.get(), partition);
    }
    client_->close_inbox(name_);
  }

  void fetch_from(int32_t partition, int64_t offset) override {
    if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, client_->queue()) != 0) {
      throw_last_error();
    }
    started_.push_back(partition);
  }

  void poll(MessageSink& sink) override {
    client_->distribute();
    for (; delivered_ < inbox_->size(); ++delivered_) {
      deliver(*(*inbox_)[delivered_], sink);
    }
  }

  void release() override { client_->release(*inbox_, std::exchange(delivered_, 0)); }

  [[nodiscard]] bool is_full() const override { return client_->is_full() && !inbox_->empty(); }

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
    Survey survey = std::move(std::exchange(request_, nullptr)->result);
    if (survey.failure.empty()) {
      client_->forget_error();
    } else if (!client_->last_error().empty()) {
      survey.failure += " (" + client_->last_error() + ")";
    }
    return survey;
  }

 private:
  [[noreturn]] void throw_last_error() const {
    throw Error(sqlstate::kIoError,
                "cannot read topic \"" + name_ + "\": " + rd_kafka_err2str(rd_kafka_last_error()));
  }

  void deliver(const rd_kafka_message_t& event, MessageSink& sink) const {
    switch (event.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        sink.on_message({event.partition,
                         event.offset,
                         rd_kafka_message_timestamp(&event, nullptr),
                         {static_cast<const char*>(event.key), event.key_len},
                         {static_cast<const char*>(event.payload), event.len}});
        break;
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        sink.on_end_of_log(event.partition, event.offset);
        break;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        sink.on_out_of_range(event.partition);
        break;
      default:
        // librdkafka goes on after a batch that it could not read. Starting again loses nothing.
        throw Error(sqlstate::kIoError, "cannot read partition " + std::to_string(event.partition) +
                                            " of topic \"" + name_ +
                                            "\": " + rd_kafka_message_errstr(&event));
    }
  }

  std::string name_;
  std::shared_ptr<Client> client_;
  KafkaPointer<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  Inbox* inbox_ = nullptr;
  size_t delivered_ = 0;  // of the inbox's events
  std::vector<int32_t> started_;
  std::shared_ptr<SurveyRequest> request_;
};

}  // namespace

std::unique_ptr<MessageSource> make_kafka_source(const OlapConsumerOptions& options) {
  return std::make_unique<KafkaSource>(options);
}

}  // namespace olap
