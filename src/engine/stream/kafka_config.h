// librdkafka's configuration, and the properties that users may set in it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/abi/stream.h"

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

  [[nodiscard]] KafkaConf to_conf() const;

  std::string brokers;
  std::vector<std::pair<std::string, std::string>> properties;
};

}  // namespace olap
