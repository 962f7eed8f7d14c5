// Tables and values for tests.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/values/shape.h"

namespace olap::test {

inline OlapValue null_value() {
  return {};
}

inline OlapValue integer_value(int64_t integer) {
  return word_value({}, integer);
}

inline OlapValue float_value(double real) {
  return word_value({.type = OLAP_FLOAT64, .form = Form::kFloat}, float_to_word(real));
}

inline OlapValue decimal_value(int64_t unscaled, uint8_t scale) {
  return word_value({.type = OLAP_NUMERIC, .form = Form::kDecimal, .scale = scale}, unscaled);
}

// The bytes live as long as the program.
inline OlapValue text_value(std::string text) {
  static std::deque<std::string> texts;
  return bytes_value(texts.emplace_back(std::move(text)));
}

// Columns are named c0, c1... and have ids from 1.
struct TestTable {
  TestTable(std::initializer_list<OlapType> types = {}) {
    for (const OlapType type : types) {
      add_column(type);
    }
  }

  OlapColumn& add_column(OlapType type, OlapValue missing = {}) {
    const std::string& name = names.emplace_back("c" + std::to_string(names.size()));
    return columns.emplace_back(OlapColumn{static_cast<uint32_t>(names.size()), name.c_str(), type,
                                           missing, OLAP_ENCODING_AUTO, 0, 0});
  }

  // Call it again after any change.
  const OlapTable& get() {
    table.columns = columns.data();
    table.column_count = static_cast<int>(columns.size());
    table.sort_by = sort_by.data();
    table.sort_by_count = static_cast<int>(sort_by.size());
    return table;
  }

  // Caches are keyed by it, so no test sees another's parts.
  static uint32_t next_relation() {
    static uint32_t last = 0;
    return ++last;
  }

  std::deque<std::string> names;
  std::vector<OlapColumn> columns;
  std::vector<int> sort_by;
  OlapTable table{.name = "t",
                  .database = 1,
                  .relation = next_relation(),
                  .columns = nullptr,
                  .column_count = 0,
                  .sort_by = nullptr,
                  .sort_by_count = 0,
                  .time_column = -1,
                  .segment_size = int64_t{128} << 20,
                  .segment_rows = int64_t{1} << 21,
                  .partition_column = -1,
                  .partition_count = 0,
                  .star_trees = nullptr,
                  .star_tree_count = 0};
};

}  // namespace olap::test
