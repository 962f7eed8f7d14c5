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

// The shim makes these of options that it has checked.
constexpr std::string_view kSecurity[] = {
    "sasl.mechanism",    "sasl.password",    "sasl.username",
    "security.protocol", "ssl.ca.location",  "ssl.certificate.location",
    "ssl.crl.location",  "ssl.key.location", "ssl.key.password",
};

constexpr OlapProperty kDefaults[] = {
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
    // The consumer's kSilence relies on it.
    {"fetch.error.backoff.ms", "500"},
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
    // The default, GSSAPI, runs a shell.
    {"sasl.mechanism", "PLAIN"},
    {"ssl.endpoint.identification.algorithm", "https"},
};

// For each topic, as each has a queue of its own.
constexpr OlapProperty kPacedLimits[] = {
    {"fetch.max.bytes", "1048576"},
    {"queued.max.messages.kbytes", "1024"},
    {"queued.min.messages", "5000"},
};

// One fetch of one batch for each sighting, and none that keeps a survey waiting.
constexpr OlapProperty kProberLimits[] = {
    {"fetch.message.max.bytes", "16384"},
    {"fetch.min.bytes", "1"},
    {"fetch.wait.max.ms", "5"},
    // Starts and stops leave markers that count. A queue that looks full costs a second.
    {"queued.min.messages", "8"},
};

void set(rd_kafka_conf_t* conf, const char* name, const char* value) {
  char reason[sizeof(OlapError::message)];
  if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason) != RD_KAFKA_CONF_OK) {
    throw Error(sqlstate::kInvalidParameter, reason);
  }
}

void set_all(rd_kafka_conf_t* conf, std::span<const OlapProperty> properties) {
  for (const auto& [name, value] : properties) {
    set(conf, name, value);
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

KafkaSettings::KafkaSettings(const OlapConsumerOptions& options)
    : brokers(options.brokers), paced(options.paced) {
  for (const OlapProperty& property : std::span(options.properties, options.property_count)) {
    properties.emplace_back(property.name, property.value);
  }
}

KafkaConf KafkaSettings::to_conf(Role role) const {
  KafkaConf conf(rd_kafka_conf_new());
  set_all(conf.get(), kDefaults);
  set(conf.get(), "bootstrap.servers", brokers.c_str());
  for (const auto& [name, value] : properties) {
    const bool is_security = std::ranges::find(kSecurity, name) != std::end(kSecurity);
    (is_security ? set : set_if_allowed)(conf.get(), name.c_str(), value.c_str());
  }
  if (role == kProber) {
    set_all(conf.get(), kProberLimits);
  } else if (paced) {
    set_all(conf.get(), kPacedLimits);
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
