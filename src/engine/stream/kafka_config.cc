#include "engine/stream/kafka_config.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "engine/runtime/error.h"

namespace olap {
namespace {

// Only tuning. Other properties load code, run a shell, read files or break exactly-once.
constexpr std::string_view kAllowed[] = {
    "broker.address.family",
    "client.id",
    "client.rack",
    "fetch.max.bytes",
    "fetch.message.max.bytes",
    "fetch.min.bytes",
    "fetch.wait.max.ms",
    "max.partition.fetch.bytes",
    "queued.max.messages.kbytes",
    "queued.min.messages",
    "receive.message.max.bytes",
    "reconnect.backoff.max.ms",
    "reconnect.backoff.ms",
    "socket.keepalive.enable",
    "socket.receive.buffer.bytes",
    "socket.timeout.ms",
};

constexpr std::pair<const char*, const char*> kDefaults[] = {
    {"client.id", "olap_fdw"},
    // Offsets live in PostgreSQL, and one that is gone must never be skipped silently.
    {"auto.offset.reset", "error"},
    {"auto.commit.enable", "false"},
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {"isolation.level", "read_committed"},
    {"check.crcs", "true"},
    // A partition that starts to be fetched waits for the request that is already under way.
    {"fetch.wait.max.ms", "100"},
    {"fetch.error.backoff.ms", "100"},
    {"fetch.max.bytes", "16777216"},
    {"queued.max.messages.kbytes", "32768"},
#if RD_KAFKA_VERSION >= 0x020200ff
    {"fetch.queue.backoff.ms", "10"},
#endif
    {"reconnect.backoff.max.ms", "1000"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    // Failures are reported through the stream's status.
    {"log_level", "0"},
};

void set(rd_kafka_conf_t* conf, const char* name, const char* value) {
  char reason[sizeof(OlapError::message)];
  if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason) != RD_KAFKA_CONF_OK) {
    throw Error(sqlstate::kInvalidParameter, reason);
  }
}

void set_if_allowed(rd_kafka_conf_t* conf, const char* name, const char* value) {
  if (!olap_kafka_property_is_allowed(name)) {
    throw Error(sqlstate::kInvalidParameter,
                "the Kafka property \"" + std::string(name) + "\" cannot be set");
  }
  set(conf, name, value);
}

}  // namespace

KafkaSettings::KafkaSettings(const OlapConsumerOptions& options) : brokers(options.brokers) {
  for (const OlapProperty& property : std::span(options.properties, options.property_count)) {
    properties.emplace_back(property.name, property.value);
  }
}

KafkaConf KafkaSettings::to_conf() const {
  KafkaConf conf(rd_kafka_conf_new());
  for (const auto& [name, value] : kDefaults) {
    set(conf.get(), name, value);
  }
  set(conf.get(), "bootstrap.servers", brokers.c_str());
  for (const auto& [name, value] : properties) {
    set_if_allowed(conf.get(), name.c_str(), value.c_str());
  }
  return conf;
}

}  // namespace olap

bool olap_kafka_property_is_allowed(const char* name) {
  return std::ranges::find(olap::kAllowed, name) != std::end(olap::kAllowed);
}

bool olap_kafka_check_property(const OlapProperty* property, OlapError* error) {
  return olap::guarded(error, [&] {
    const olap::KafkaConf conf(rd_kafka_conf_new());
    olap::set_if_allowed(conf.get(), property->name, property->value);
  });
}
