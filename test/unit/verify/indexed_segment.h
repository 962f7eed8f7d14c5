// A small sealed segment with every kind of index and a star-tree, whose bytes can be replaced.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "engine/olap_engine.h"
#include "engine/runtime/error.h"
#include "engine/segment/chunk.h"
#include "unit/support/memory_store.h"
#include "unit/support/test_table.h"

namespace olap::test {

class IndexedSegment {
 public:
  enum Layer : uint8_t { kSummary, kStoredChunk, kContents, kLayers };

  IndexedSegment() {
    constexpr int kRows = 160;
    const std::array<uint32_t, 5> indexes{OLAP_INDEX_INVERTED, OLAP_INDEX_RANGE, OLAP_INDEX_BLOOM,
                                          OLAP_INDEX_TEXT, 0};
    for (size_t column = 0; column < indexes.size(); ++column) {
      table_.columns[column].indexes = indexes[column];
      inputs_[column].type = table_.columns[column].type;
      inputs_[column].index = static_cast<int>(column);
    }
    table_.table.star_trees = &tree_;
    table_.table.star_tree_count = 1;
    std::vector<OlapValue> values;
    for (int64_t row = 0; row < kRows; ++row) {
      values.insert(values.end(),
                    {row % 9 == 0 ? null_value() : integer_value(row * 7 % 5),
                     integer_value(row * 37 % 101), integer_value(row * 7919 % 1009),
                     text_value(std::to_string(row * 13 % 30)), decimal_value(row % 4, row % 3)});
    }
    const WriterHandle writer = make_writer(table_.get());
    append(writer, values.data(), kRows);
    run(olap_writer_flush(writer.get(), true, &error_));
    original_ = store_.stored[0];
  }

  [[nodiscard]] std::string intact(Layer layer) const {
    const std::string& chunk = original_.chunks.at(0);
    if (layer != kContents) {
      return layer == kSummary ? original_.summary : chunk;
    }
    std::string contents(decompressed_size(chunk), '\0');
    decompress_chunk(chunk, contents);
    return contents;
  }

  // Restores the other layers.
  void replace(Layer layer, std::string_view bytes) {
    olap_cache_forget(table_.table.database, table_.table.relation);
    store_.stored = {original_};
    MemoryStore::Stored& segment = store_.stored[0];
    if (layer == kSummary) {
      segment.summary = bytes;
      return;
    }
    segment.chunks[0] = layer == kContents ? compress_chunk(bytes) : bytes;
    const ContentHash hash = hash_chunk(segment.chunks[0]);
    std::memcpy(segment.summary.data() + offsetof(SummaryHeader, hash), &hash, sizeof(hash));
  }

  // The number of faults.
  size_t verify() {
    return run(olap_verify_start(&table_.get(), store_.segments().data(), &error_)).size() / 2;
  }

  // Those of a query through each index, with or without them. Nothing if damage is reported.
  std::optional<std::vector<int64_t>> try_answers(bool use_indexes = true) {
    std::vector<int64_t> answers;
    const bool passes = tolerating_damage([&] {
      for (const auto& [column, value] : {std::pair{0, 3}, {1, 37}, {2, 7919 % 1009}, {3, 0}}) {
        std::ranges::copy(query(column, value, use_indexes), std::back_inserter(answers));
      }
    });
    return passes ? std::optional(answers) : std::nullopt;
  }

  bool try_merge() {
    return tolerating_damage(
        [&] { run(olap_merge_start(&table_.get(), store_.segments().data(), 1, true, &error_)); });
  }

  // The sums of a query that the star-tree answers.
  std::optional<std::vector<int64_t>> try_tree() {
    std::vector<int64_t> answers;
    return tolerating_damage([&] { answers = query(0, 3, true, true); }) ? std::optional(answers)
                                                                         : std::nullopt;
  }

 private:
  template <typename Work>
  static bool tolerating_damage(const Work& work) {
    try {
      work();
      return true;
    } catch (const EngineError& error) {
      if (error.sqlstate == sqlstate::kInternal) {
        throw;
      }
      return false;
    }
  }

  // Counts and sums the rows where the column has the value; for the text, where it is "7".
  std::vector<int64_t> query(int column, int64_t value, bool use_indexes, bool use_tree = false) {
    static constexpr OlapTermRange kRange{{"7", 1}, {"7\0", 2}};
    static constexpr OlapTermClause kClause{&kRange, 1, false};
    static constexpr OlapSearch kSearch{3, OLAP_INDEX_TEXT, &kClause, 1, true};
    OlapExpr constant{};
    constant.kind = OLAP_EXPR_CONSTANT;
    constant.type = inputs_[column].type;
    constant.value = column == 3 ? bytes_value("7") : integer_value(value);
    const std::array<const OlapExpr*, 2> operands{&inputs_[column], &constant};
    OlapExpr equal{};
    equal.kind = OLAP_EXPR_COMPARE;
    equal.type = OLAP_BOOL;
    equal.args = operands.data();
    equal.arg_count = 2;
    equal.search = column == 3 ? &kSearch : nullptr;
    const OlapExpr* filter = &equal;

    const std::vector<OlapSegment> segments = store_.segments();
    OlapPlan scan{};
    scan.scan = {&table_.get(), segments.data(), 1, {&filter, 1}, use_indexes, {}, false};
    scan.scan.star_trees.enabled = use_tree;
    std::array<OlapAggregate, 2> aggregates{};
    aggregates[1].kind = OLAP_SUM;
    aggregates[1].argument = &inputs_[1];
    const uint64_t set = 0;
    OlapPlan group{};
    group.kind = OLAP_PLAN_GROUP;
    group.input = &scan;
    group.grouping = {{}, aggregates.data(), aggregates.size(), &set, 1};
    return run(olap_query_start(&group, &error_));
  }

  // Each value is its own term. Returns the integers that the job hands out, and 0 for other
  // values.
  std::vector<int64_t> run(OlapJob* job) {
    throw_if_failed(error_);
    std::vector<int64_t> results;
    std::vector<OlapBytes> terms;
    std::vector<size_t> ends;
    store_.run(job, [&](const OlapRequest& request) {
      if (request.kind == OLAP_REQUEST_ROWS) {
        const auto& rows = *static_cast<const OlapRows*>(request.body);
        for (const OlapValue& value : std::span(rows.values, rows.row_count * rows.column_count)) {
          results.push_back(value.kind == OLAP_VALUE_INTEGER ? value.integer : 0);
        }
      } else if (request.kind == OLAP_REQUEST_TERMS) {
        auto& asked = *static_cast<OlapExtractTerms*>(request.body);
        terms.clear();
        ends.clear();
        for (const OlapValue& value : std::span(asked.values, asked.value_count)) {
          terms.push_back(value.kind == OLAP_VALUE_BYTES ? OlapBytes{value.data, value.size}
                                                         : OlapBytes{"null", 4});
          ends.push_back(terms.size());
        }
        asked.terms = terms.data();
        asked.ends = ends.data();
      }
    });
    return results;
  }

  TestTable table_{OLAP_INT16, OLAP_INT32, OLAP_INT64, OLAP_TEXT, OLAP_NUMERIC};
  std::array<OlapExpr, 5> inputs_{};
  OlapDimension dimension_{0, nullptr, 0};
  OlapMeasure measure_{OLAP_MEASURE_SUM, 1, &inputs_[1]};
  OlapStarTree tree_{1, &dimension_, 1, false, &measure_, 1, 1};
  MemoryStore store_;
  MemoryStore::Stored original_;
  OlapError error_{};
};

}  // namespace olap::test
