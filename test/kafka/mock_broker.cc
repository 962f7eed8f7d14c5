// A Kafka broker for tests and the demo: librdkafka's mock cluster, on a loopback port.
//
// It prints its address, then obeys one command a line until its input closes. Each command but
// `produce` is answered with `ok` or `error REASON`. Arguments are producer properties, NAME=VALUE.
//
//   topic NAME PARTITIONS
//   produce TOPIC PARTITION KEY VALUE   KEY and VALUE: `-` for NULL, or `x` and hexadecimal bytes
//   flush                               waits for what was produced, and reports its failures
//   file TOPIC PARTITION PATH           produces each line of the file, and flushes
//   time MILLISECONDS                   the timestamp of later messages; 0 for the clock's
//   down, up                            an outage, which keeps the data
//
// PARTITION -1 chooses by the key as Java does, and at random without a key. A partition keeps only
// its newest 5 MiB, counted after compression.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <fstream>
#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

namespace {

using Bytes = std::optional<std::string>;

constexpr int kBrokerId = 1;
constexpr int kFlushTimeoutMs = 30'000;
constexpr size_t kReasonSize = 512;

void check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw std::runtime_error(rd_kafka_err2str(code));
  }
}

template <typename T>
T read(std::istream& words) {
  T word;
  if (!(words >> word)) {
    throw std::runtime_error("an argument is missing or malformed");
  }
  return word;
}

Bytes read_bytes(std::istream& words) {
  const auto word = read<std::string>(words);
  if (word == "-") {
    return std::nullopt;
  }
  std::string bytes;
  for (size_t i = 1; i < word.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

class Broker {
 public:
  explicit Broker(std::span<char*> properties) {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    for (const char* property :
         {"test.mock.num.brokers=1", "log_level=2", "partitioner=murmur2_random",
          "sticky.partitioning.linger.ms=0", "reconnect.backoff.max.ms=100", "max.in.flight=1",
          "message.max.bytes=100000000"}) {
      set(conf, property);
    }
    for (const char* property : properties) {
      set(conf, property);
    }
    rd_kafka_conf_set_opaque(conf, this);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    char reason[kReasonSize];
    producer_ = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (producer_ == nullptr) {
      throw std::runtime_error(reason);
    }
    cluster_ = rd_kafka_handle_mock_cluster(producer_);
  }

  [[nodiscard]] const char* address() const { return rd_kafka_mock_cluster_bootstraps(cluster_); }

  void obey(const std::string& line) {
    std::istringstream words(line);
    std::string command;
    words >> command;
    try {
      run(command, words);
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    if (command != "produce") {
      const std::string failure = std::exchange(failure_, "");
      std::cout << (failure.empty() ? "ok" : "error " + failure) << '\n' << std::flush;
    }
  }

 private:
  static void set(rd_kafka_conf_t* conf, const std::string& property) {
    const size_t equals = property.find('=');
    char reason[kReasonSize];
    if (rd_kafka_conf_set(conf, property.substr(0, equals).c_str(),
                          property.substr(equals + 1).c_str(), reason,
                          sizeof reason) != RD_KAFKA_CONF_OK) {
      throw std::runtime_error(reason);
    }
  }

  static void on_delivery(rd_kafka_t* /*producer*/, const rd_kafka_message_t* message, void* self) {
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      static_cast<Broker*>(self)->failure_ = rd_kafka_err2str(message->err);
    }
  }

  void run(const std::string& command, std::istream& words) {
    if (command == "down") {
      check(rd_kafka_mock_broker_set_down(cluster_, kBrokerId));
    } else if (command == "up") {
      check(rd_kafka_mock_broker_set_up(cluster_, kBrokerId));
    } else if (command == "flush") {
      check(rd_kafka_flush(producer_, kFlushTimeoutMs));
    } else if (command == "time") {
      timestamp_ = read<int64_t>(words);
    } else if (command == "topic") {
      const auto topic = read<std::string>(words);
      check(rd_kafka_mock_topic_create(cluster_, topic.c_str(), read<int>(words), 1));
      // The producer then looks the topic up now, and not a second after its first message.
      rd_kafka_topic_new(producer_, topic.c_str(), nullptr);
    } else if (command == "produce") {
      const auto topic = read<std::string>(words);
      const int partition = read<int>(words);
      const Bytes key = read_bytes(words);
      produce(topic, partition, key, read_bytes(words));
    } else if (command == "file") {
      produce_file(words);
    } else {
      throw std::runtime_error("unknown command \"" + command + "\"");
    }
  }

  void produce_file(std::istream& words) {
    const auto topic = read<std::string>(words);
    const int partition = read<int>(words);
    std::string path;
    std::getline(words >> std::ws, path);
    std::ifstream file(path);
    if (!file) {
      throw std::runtime_error("cannot open \"" + path + "\"");
    }
    for (std::string line; std::getline(file, line);) {
      produce(topic, partition, std::nullopt, line);
    }
    check(rd_kafka_flush(producer_, kFlushTimeoutMs));
  }

  void produce(const std::string& topic, int partition, const Bytes& key, Bytes value) {
    const char* key_data = key ? key->data() : nullptr;
    const size_t key_size = key ? key->size() : 0;
    char* value_data = value ? value->data() : nullptr;
    const size_t value_size = value ? value->size() : 0;
    const auto send = [&] {
      return rd_kafka_producev(
          producer_, RD_KAFKA_V_TOPIC(topic.c_str()), RD_KAFKA_V_PARTITION(partition),
          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key_data, key_size),
          RD_KAFKA_V_VALUE(value_data, value_size), RD_KAFKA_V_TIMESTAMP(timestamp_),
          RD_KAFKA_V_END);
    };
    rd_kafka_resp_err_t code = send();
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      check(rd_kafka_flush(producer_, kFlushTimeoutMs));
      code = send();
    }
    check(code);
  }

  rd_kafka_t* producer_ = nullptr;  // lives until the process ends
  rd_kafka_mock_cluster_t* cluster_ = nullptr;
  std::string failure_;
  int64_t timestamp_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    Broker broker(std::span(argv + 1, argv + argc));
    std::cout << broker.address() << '\n' << std::flush;
    for (std::string line; std::getline(std::cin, line);) {
      broker.obey(line);
    }
  } catch (const std::exception& error) {
    std::cerr << "mock_broker: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
