#include "engine/write/key_rules.h"

#include <xxhash.h>

#include <array>
#include <optional>

#include "engine/runtime/job.h"
#include "engine/values/shape.h"

namespace olap {
namespace {

// The order of two values, as far as it shows without knowing their type.
std::optional<int> plain_order(const OlapValue& left, const OlapValue& right, bool by_shim) {
  if (left.kind != right.kind) {
    return std::nullopt;
  }
  if (left.kind == OLAP_VALUE_BYTES) {
    const int order = bytes_of(left).compare(bytes_of(right));
    return order == 0 || !by_shim ? std::optional(order) : std::nullopt;
  }
  if (left.kind == OLAP_VALUE_FLOAT) {
    return left.real < right.real    ? std::optional(-1)
           : left.real > right.real  ? std::optional(1)
           : left.real == right.real ? std::optional(0)
                                     : std::nullopt;
  }
  if (left.kind == OLAP_VALUE_DECIMAL && left.scale != right.scale) {
    return std::nullopt;
  }
  return static_cast<int>(left.integer > right.integer) -
         static_cast<int>(left.integer < right.integer);
}

}  // namespace

void ask_about_keys(OlapKeyRequest request) {
  ask(OLAP_REQUEST_KEY, &request);
}

void ask_to_remove(int segment, std::span<const uint32_t> rows) {
  OlapKeyRequest request{};
  request.kind = OLAP_KEY_REMOVE_ROWS;
  request.segment = segment;
  request.rows = rows.data();
  request.row_count = rows.size();
  if (!rows.empty()) {
    ask_about_keys(request);
  }
}

void KeyRules::read_terms(const OlapWriter& writer, uint32_t row, OlapValue* terms) const {
  for (const OlapKeyColumn& column : columns()) {
    *terms++ = writer.value(column.position, row);
  }
}

int KeyRules::compare(int column, const OlapValue& left, const OlapValue& right) const {
  if (const auto order = plain_order(left, right, key_.columns[column].by_shim)) {
    return *order;
  }
  const std::array values{left, right};
  OlapKeyRequest request{};
  request.kind = OLAP_KEY_COMPARE;
  request.values = values.data();
  request.column = column;
  ask(OLAP_REQUEST_KEY, &request);
  return request.order;
}

bool KeyRules::same_key(const OlapValue* left, const OlapValue* right) const {
  for (int column = 0; column < key_.key_count; ++column) {
    if (left[column].kind == OLAP_VALUE_NULL || right[column].kind == OLAP_VALUE_NULL ||
        compare(column, left[column], right[column]) != 0) {
      return false;
    }
  }
  return true;
}

bool KeyRules::later_wins(const OlapValue* earlier, const OlapValue* later) const {
  for (int rank = key_.key_count; rank < key_.key_count + key_.deciding_ranks; ++rank) {
    if (earlier[rank].kind == OLAP_VALUE_NULL || later[rank].kind == OLAP_VALUE_NULL) {
      continue;
    }
    if (const int order = compare(rank, earlier[rank], later[rank]); order != 0) {
      return order < 0;
    }
  }
  return true;
}

}  // namespace olap

uint64_t olap_key_hash(uint64_t hash, const OlapValue* value) {
  return value->kind == OLAP_VALUE_BYTES
             ? XXH3_64bits_withSeed(value->data, value->size, hash)
             : XXH3_64bits_withSeed(&value->integer, sizeof(value->integer), hash);
}
