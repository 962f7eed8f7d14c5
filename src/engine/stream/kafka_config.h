// librdkafka's configuration, and the properties that users may set in it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/abi/consumer.h"

namespace olap {

template <auto kDestroy>
struct KafkaDeleter {
  template <typename T>
  void operator()(T* object) const {
    kDestroy(object);
  }
};

template <typename T, auto kDestroy>
using KafkaPointer = std::unique_ptr<T, KafkaDeleter<kDestroy>>;

using KafkaConf = KafkaPointer<rd_kafka_conf_t, rd_kafka_conf_destroy>;

// Consumers with equal settings can share a client.
struct KafkaSettings {
  explicit KafkaSettings(const OlapConsumerOptions& options);
  bool operator==(const KafkaSettings&) const = default;

  // The fetcher reads the streams; the prober asks for offsets and single messages.
  enum Role : uint8_t { kFetcher, kProber };
  [[nodiscard]] KafkaConf to_conf(Role role) const;

  std::string brokers;
  std::vector<std::pair<std::string, std::string>> properties;
  bool paced;
};

}  // namespace olap
