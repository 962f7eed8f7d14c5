// Telling whether two rows have one key, and which of them wins.
#pragma once

#include <cstdint>
#include <span>

#include "engine/abi/upsert.h"
#include "engine/write/writer.h"

namespace olap {

// Makes a request of the shim that has no answer to copy.
void ask_about_keys(OlapKeyRequest request);

// OLAP_KEY_REMOVE_ROWS, unless there are none.
void ask_to_remove(int segment, std::span<const uint32_t> rows);

// A row is given as its *terms*: a value for each of the OlapKey's columns. Thread-safe, in a job.
class KeyRules {
 public:
  explicit KeyRules(const OlapKey& key) : key_(key) {}

  [[nodiscard]] std::span<const OlapKeyColumn> columns() const {
    return {key_.columns, static_cast<size_t>(key_.key_count + key_.rank_count)};
  }
  [[nodiscard]] size_t width() const { return columns().size(); }

  void read_terms(const OlapWriter& writer, uint32_t row, OlapValue* terms) const;
  // The value of OLAP_KEY_HASH_COLUMN.
  [[nodiscard]] int64_t hash_word(const OlapWriter& writer, uint32_t row) const {
    return writer.value(key_.hash_column, row).integer;
  }

  [[nodiscard]] bool same_key(const OlapValue* left, const OlapValue* right) const;
  [[nodiscard]] bool later_wins(const OlapValue* earlier, const OlapValue* later) const;

 private:
  [[nodiscard]] int compare(int column, const OlapValue& left, const OlapValue& right) const;

  OlapKey key_;
};

}  // namespace olap
