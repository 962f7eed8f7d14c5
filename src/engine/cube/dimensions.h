// The first step of a build: which of a segment's rows agree in every dimension.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/cube/ranking.h"
#include "engine/cube/stored_batch.h"

namespace olap {

// The columns of a segment that is being written, by their position in the table.
struct SegmentColumns {
  const OlapTable* table;
  std::vector<ColumnPtr> columns;
  std::vector<Shape> shapes;
  uint32_t row_count;
};

// A dimension's values in one segment, with dense codes of their own.
class BuiltDimension {
 public:
  // Writes each row's code to `codes`.
  BuiltDimension(const SegmentColumns& segment, const OlapDimension& definition,
                 std::span<uint64_t> codes);

  [[nodiscard]] const StoredDimension& stored() const { return stored_; }
  [[nodiscard]] uint32_t max_code() const { return max_code_; }
  [[nodiscard]] std::span<const int64_t> bounds() const {
    return {greatest_.as<int64_t>(), stored_.bound_count};
  }
  [[nodiscard]] Part encode(uint32_t record_count, const CodeSource& codes) const;

 private:
  void find_buckets(const SegmentColumns& segment, const OlapDimension& definition,
                    std::span<const uint64_t> distinct, uint32_t* codes);

  const CodeBook* book_;
  StoredDimension stored_;
  uint32_t max_code_ = 0;
  Buffer least_;  // for each code from 1, a code of `book_`
  Buffer greatest_;
};

// A *suffix* of level n is a combination of codes in dimension n and all later ones. Those that
// occur are numbered in order, so records that are sorted by suffix are sorted by dimensions.
class Combinations {
 public:
  Combinations(const SegmentColumns& segment, const OlapStarTree& tree);

  [[nodiscard]] int level_count() const { return static_cast<int>(levels_.size()); }
  [[nodiscard]] const BuiltDimension& dimension(int level) const {
    return levels_[level].dimension;
  }
  [[nodiscard]] uint32_t suffix_count(int level) const {
    return level < level_count() ? levels_[level].suffixes.keys().size() : 1;
  }
  // A suffix's first code, and the suffix of the next level that follows it.
  [[nodiscard]] std::pair<uint32_t, uint32_t> split(int level, uint32_t suffix) const {
    const uint64_t key = levels_[level].suffixes.keys()[suffix];
    return {key / suffix_count(level + 1), key % suffix_count(level + 1)};
  }
  // The suffix of level 0.
  [[nodiscard]] uint32_t of_row(uint32_t row) const {
    return levels_.empty() ? 0 : levels_.front().suffixes.ranks()[row];
  }

 private:
  struct Level {
    BuiltDimension dimension;
    Ranking suffixes;
  };

  // Puts the dimension before the others, unless it has more than `most_values` values or makes
  // more than `most_suffixes` suffixes.
  bool prepend(const SegmentColumns& segment, const OlapDimension& definition, uint32_t most_values,
               uint32_t most_suffixes);
  void choose(const SegmentColumns& segment, std::span<const OlapDimension> candidates);

  std::vector<Level> levels_;
};

}  // namespace olap
