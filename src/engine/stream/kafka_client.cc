#include "engine/stream/kafka_client.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "engine/runtime/error.h"

namespace olap {
namespace {

constexpr size_t kSharedLaneBytes = size_t{32} << 20;
constexpr size_t kPacedLaneBytes = size_t{2} << 20;
// What librdkafka and a batch spend on a message, beside its bytes.
constexpr size_t kEventOverhead = 384;
// This part of a lane's limit at once suggests that the prefetch queue had filled.
constexpr size_t kBacklogParts = 8;
constexpr size_t kEventsPerRead = 64;
// Older ones send a nonce that Kafka 4 takes for wrong credentials.
constexpr int kScramVersion = 0x020601ff;

size_t weigh(const KafkaEvent& event) {
  return event->len + event->key_len + kEventOverhead;
}

std::string_view topic_of(const KafkaEvent& event) {
  return event && event->rkt != nullptr ? rd_kafka_topic_name(event->rkt) : "";
}

}  // namespace

KafkaLane::KafkaLane(Surveyor& surveyor, size_t byte_limit)
    : surveyor_(&surveyor),
      byte_limit_(byte_limit),
      queue_(rd_kafka_queue_new(surveyor.fetcher())) {
  undelivered_.reserve(kEventsPerRead);
}

void KafkaLane::close_inbox(const std::string& topic) {
  for (KafkaEvent& event : inboxes_[topic]) {
    release(std::move(event));
  }
  inboxes_.erase(topic);
  std::erase_if(undelivered_, [&](const KafkaEvent& event) { return topic_of(event) == topic; });
}

void KafkaLane::distribute() {
  const size_t held_before = held_bytes_;
  std::array<rd_kafka_message_t*, kEventsPerRead> events;
  deliver();
  while (!is_full() && rd_kafka_queue_length(queue()) > 0) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue(), 0, events.data(), events.size());
    for (ssize_t i = 0; i < count; ++i) {
      undelivered_.emplace_back(events[i]);
    }
    deliver();
  }
  if (held_bytes_ - held_before >= byte_limit_ / kBacklogParts) {
    const auto events_of = [](const auto& entry) { return entry.second.size(); };
    surveyor_->wake_fetcher(std::ranges::max_element(inboxes_, {}, events_of)->first);
  }
}

void KafkaLane::release(KafkaEvent event) {
  held_bytes_ -= weigh(event);
}

// An inbox that cannot grow leaves its event, and those after it, for the next call.
void KafkaLane::deliver() {
  for (KafkaEvent& event : undelivered_) {
    if (const auto found = inboxes_.find(topic_of(event)); found != inboxes_.end()) {
      found->second.push_back(std::move(event));
      held_bytes_ += weigh(found->second.back());
    }
  }
  undelivered_.clear();
}

KafkaClient::KafkaClient(KafkaSettings settings)
    : settings_(std::move(settings)),
      surveyor_(connect(KafkaSettings::kFetcher), connect(KafkaSettings::kProber)),
      shared_lane_(std::make_shared<KafkaLane>(surveyor_, kSharedLaneBytes)) {}

std::shared_ptr<KafkaClient> KafkaClient::for_topic(KafkaSettings settings,
                                                    const std::string& topic) {
  static std::vector<std::weak_ptr<KafkaClient>> clients;
  std::erase_if(clients, [](const auto& client) { return client.expired(); });
  for (const auto& known : clients) {
    std::shared_ptr<KafkaClient> client = known.lock();
    if (client->settings_ == settings && !client->topics_.contains(topic)) {
      return client;
    }
  }
  auto client = std::make_shared<KafkaClient>(std::move(settings));
  clients.push_back(client);
  return client;
}

std::shared_ptr<KafkaLane> KafkaClient::join(const std::string& topic) {
  topics_.insert(topic);
  return settings_.paced ? std::make_shared<KafkaLane>(surveyor_, kPacedLaneBytes) : shared_lane_;
}

void KafkaClient::collect_errors() {
  rd_kafka_poll(surveyor_.fetcher(), 0);
  rd_kafka_poll(surveyor_.prober(), 0);
}

KafkaHandle KafkaClient::connect(KafkaSettings::Role role) {
  KafkaConf conf = settings_.to_conf(role);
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
void KafkaClient::on_error(rd_kafka_t* /*handle*/, int code, const char* reason,
                           void* self) noexcept {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    return;
  }
  std::string& error = static_cast<KafkaClient*>(self)->last_error_;
  try {
    error = reason;
    if (rd_kafka_version() < kScramVersion && error.find("SCRAM") != std::string::npos) {
      error.insert(0, "SCRAM against Kafka 4 needs librdkafka 2.6.1; ");
    }
  } catch (const std::bad_alloc&) {
    error.clear();
  }
}

}  // namespace olap
