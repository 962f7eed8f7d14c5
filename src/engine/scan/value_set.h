// The values of one column that satisfy a filter, whatever form a segment holds them in.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/abi/expression.h"
#include "engine/index/code_set.h"
#include "engine/segment/summary.h"

namespace olap {

// A place in the order of a column's values. For text and uuids it is `bytes`, and just after them
// if `number` is 1. For numerics it is the value times 10^18, and for all other types the word.
struct OrderKey {
  std::string_view bytes;
  Int128 number = 0;

  std::strong_ordering operator<=>(const OrderKey&) const = default;
};

// The `number` of a word's key.
Int128 order_number(const Shape& shape, int64_t word);

// Borrows the bytes of the constants that it is made from. Those are not NULL.
class ValueSet {
 public:
  // The empty set.
  ValueSet() = default;
  static ValueSet only_null();
  static ValueSet comparison(OlapType type, OlapComparison comparison, const OlapValue& constant);
  // Leaves out the list's NULLs.
  static ValueSet list(OlapType type, std::span<const OlapValue> constants);
  // The values that equal the word's or lie beyond it.
  static ValueSet from_word(const Shape& shape, int64_t word, bool upwards, bool with_null);
  // What at least `needed` of the sets have: 1 for their union, and all for their intersection.
  static ValueSet shared_by(std::span<const ValueSet> sets, int needed);

  // Becomes all other values, without NULL.
  void invert();

  // Of the rows of a segment.
  [[nodiscard]] Verdict judge(const ColumnSummary& column, uint32_t row_count) const;

  // Nothing if the book's order is not that of the values, which can only be so for kBytes.
  [[nodiscard]] std::optional<CodeSet> to_codes(const CodeBook& book) const;

  // The hashes that a bloom filter would have for the members, if these are few and not NULL.
  [[nodiscard]] std::optional<std::vector<uint64_t>> to_hashes(const ColumnSummary& column) const;

  // For a set of integers, text or uuids: its members, NULL among them, if they are few.
  [[nodiscard]] std::optional<std::vector<OlapValue>> members(OlapType type) const;

 private:
  struct Step {
    OrderKey key;
    int change;
  };
  static ValueSet from_steps(std::vector<Step>& steps, int level, int needed);

  [[nodiscard]] bool has_values_after(size_t cuts) const { return from_lowest_ != (cuts % 2 == 1); }
  [[nodiscard]] bool blind_to(const Shape& shape) const;
  [[nodiscard]] std::span<const OrderKey> cuts_within(const ColumnSummary& column) const;
  [[nodiscard]] std::span<const OrderKey> cuts_within(const Shape& shape) const;
  [[nodiscard]] bool has_values_before(std::span<const OrderKey> cuts) const;

  // Membership flips at each cut: a value at a cut is like those above it.
  std::vector<OrderKey> cuts_;
  bool from_lowest_ = false;
  bool has_null_ = false;
  // The cuts are rounded to what a word can hold, so they do not place numerics that are text.
  bool rounded_ = false;
};

}  // namespace olap
