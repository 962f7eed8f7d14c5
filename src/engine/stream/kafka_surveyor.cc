#include "engine/stream/kafka_surveyor.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/runtime/thread_pool.h"

namespace olap {
namespace {

constexpr int kRequestTimeoutMs = 2000;

// Surveyors that have not yet destroyed their handles.
std::atomic<int> live_surveyors = 0;

void check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw std::runtime_error(rd_kafka_err2str(code));
  }
}

int count_partitions(rd_kafka_t* handle, const std::string& name) {
  const KafkaPointer<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
      rd_kafka_topic_new(handle, name.c_str(), nullptr));
  if (!topic) {
    throw std::runtime_error(rd_kafka_err2str(rd_kafka_last_error()));
  }
  const rd_kafka_metadata_t* answer = nullptr;
  check(rd_kafka_metadata(handle, 0, topic.get(), &answer, kRequestTimeoutMs));
  const KafkaPointer<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  check(metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC);
  if (metadata->topics[0].partition_cnt == 0) {
    check(RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
  }
  return metadata->topics[0].partition_cnt;
}

// `time` may also be RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END.
void list_offsets(rd_kafka_t* handle, const std::string& topic, int64_t time,
                  std::vector<LogExtent>& logs, int64_t LogExtent::*offset) {
  const auto count = static_cast<int>(logs.size());
  const KafkaPointer<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> list(
      rd_kafka_topic_partition_list_new(count));
  for (int partition = 0; partition < count; ++partition) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = time;
  }
  check(rd_kafka_offsets_for_times(handle, list.get(), kRequestTimeoutMs));
  for (int i = 0; i < count; ++i) {
    const rd_kafka_topic_partition_t& answer = list->elems[i];
    check(answer.err);
    if (answer.offset < 0 && time < 0) {
      check(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
    }
    LogExtent& log = logs.at(answer.partition);
    log.partition = answer.partition;
    log.*offset = answer.offset < 0 ? log.end : answer.offset;
  }
}

}  // namespace

struct Surveyor::Shared {
  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !requests.empty() || !topic_to_wake.empty(); });
      if (closed) {
        break;
      }
      const std::string topic = std::exchange(topic_to_wake, "");
      std::shared_ptr<SurveyRequest> request;
      if (!requests.empty()) {
        request = requests.front().lock();
        requests.pop_front();
      }
      lock.unlock();
      if (!topic.empty()) {
        wake(topic);
      }
      if (request) {
        try {
          request->result = survey(*request);
        } catch (const std::bad_alloc&) {
          request->result.failure = "out of memory";  // short enough to need none
        }
        request->done = true;
      }
      lock.lock();
    }
    lock.unlock();
    fetcher.reset();
    prober.reset();
    --live_surveyors;
    live_surveyors.notify_all();
  }

  Survey survey(const SurveyRequest& request) {
    const std::string& topic = request.topic;
    try {
      std::vector<LogExtent> logs(count_partitions(prober.get(), topic));
      tell_fetcher(topic, logs.size());
      list_offsets(prober.get(), topic, RD_KAFKA_OFFSET_BEGINNING, logs, &LogExtent::begin);
      list_offsets(prober.get(), topic, RD_KAFKA_OFFSET_END, logs, &LogExtent::end);
      if (request.time) {
        list_offsets(prober.get(), topic, std::max<int64_t>(*request.time, 0), logs,
                     &LogExtent::at_time);
      }
      return {"", std::move(logs)};
    } catch (const std::exception& error) {
      partition_counts[topic] = 0;
      return {"cannot read topic \"" + topic + "\": " + error.what(), {}};
    }
  }

  // The fetcher learns of a topic when that is opened, but of a change only minutes later.
  void tell_fetcher(const std::string& topic, size_t count) {
    size_t& known = partition_counts.try_emplace(topic, count).first->second;
    if (known != count) {
      known = count_partitions(fetcher.get(), topic);
    }
  }

  // Any request to the partitions' leaders will do.
  void wake(const std::string& topic) {
    try {
      std::vector<LogExtent> logs(partition_counts[topic]);
      list_offsets(fetcher.get(), topic, RD_KAFKA_OFFSET_END, logs, &LogExtent::end);
    } catch (const std::exception&) {
      return;  // The next survey reports what is wrong.
    }
  }

  KafkaHandle fetcher;
  KafkaHandle prober;
  std::map<std::string, size_t> partition_counts;  // the thread's own

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::weak_ptr<SurveyRequest>> requests;
  std::string topic_to_wake;
  bool closed = false;
};

Surveyor::Surveyor(KafkaHandle fetcher, KafkaHandle prober) : shared_(std::make_shared<Shared>()) {
  shared_->fetcher = std::move(fetcher);
  shared_->prober = std::move(prober);
  if (!start_on_pool_thread([shared = shared_] { shared->serve(); })) {
    throw Error(sqlstate::kOutOfMemory, "cannot start a thread for a Kafka client");
  }
  ++live_surveyors;
}

Surveyor::~Surveyor() {
  const std::lock_guard lock(shared_->mutex);
  shared_->closed = true;
  shared_->changed.notify_one();
}

rd_kafka_t* Surveyor::fetcher() const {
  return shared_->fetcher.get();
}

rd_kafka_t* Surveyor::prober() const {
  return shared_->prober.get();
}

void Surveyor::wake_fetcher(const std::string& topic) {
  const std::lock_guard lock(shared_->mutex);
  shared_->topic_to_wake = topic;
  shared_->changed.notify_one();
}

void Surveyor::submit(const std::shared_ptr<SurveyRequest>& request) {
  const std::lock_guard lock(shared_->mutex);
  shared_->requests.push_back(request);
  shared_->changed.notify_one();
}

}  // namespace olap

void olap_kafka_await_clients() {
  while (const int live = olap::live_surveyors) {
    olap::live_surveyors.wait(live);
  }
}
