#include "engine/segment/partition.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "engine/values/shape.h"

namespace olap {
namespace {

// MurmurHash2 with Kafka's seed.
uint32_t murmur2(std::string_view key) {
  constexpr uint32_t kSeed = 0x9747b28c;
  constexpr uint32_t kMultiplier = 0x5bd1e995;
  uint32_t hash = kSeed ^ static_cast<uint32_t>(key.size());
  while (!key.empty()) {
    const size_t size = std::min(key.size(), sizeof(uint32_t));
    uint32_t word = 0;
    std::memcpy(&word, key.data(), size);
    key.remove_prefix(size);
    if (size == sizeof word) {
      word *= kMultiplier;
      hash = hash * kMultiplier ^ (word ^ word >> 24) * kMultiplier;
    } else {
      hash = (hash ^ word) * kMultiplier;
    }
  }
  hash = (hash ^ hash >> 13) * kMultiplier;
  return hash ^ hash >> 15;
}

std::string uuid_text(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) {
      text += '-';
    }
    const auto byte = static_cast<uint8_t>(bytes[i]);
    text += {kDigits[byte >> 4], kDigits[byte & 0xf]};
  }
  return text;
}

uint32_t hash_of_text(OlapType type, const OlapValue& value) {
  if (value.kind == OLAP_VALUE_INTEGER) {
    return murmur2(std::to_string(value.integer));
  }
  return type == OLAP_UUID ? murmur2(uuid_text(bytes_of(value))) : murmur2(bytes_of(value));
}

}  // namespace

uint32_t partition_of(OlapType type, const OlapValue& value, uint32_t partition_count) {
  return value.kind == OLAP_VALUE_NULL ? 0
                                       : (hash_of_text(type, value) & 0x7fffffff) % partition_count;
}

}  // namespace olap
