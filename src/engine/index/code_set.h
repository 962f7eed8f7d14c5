// The codes of one segment's column that satisfy a filter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/segment/column.h"

namespace olap {

// How many of some values or rows satisfy a filter. kSome also means "not known".
enum class Verdict : uint8_t { kNone, kSome, kAll };

// The verdict on two groups of rows taken together.
constexpr Verdict either(Verdict left, Verdict right) {
  return left == right ? left : Verdict::kSome;
}

struct CodeRange {
  uint64_t first;
  uint64_t last;
};

// NULL is code 0, and is a member or not like any other: that is all of three-valued logic here.
class CodeSet {
 public:
  // Ranges come in ascending order, and may touch or overlap the last one.
  void add(CodeRange range);

  // Ascending, with gaps between them.
  [[nodiscard]] std::span<const CodeRange> ranges() const { return ranges_; }
  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool has_null() const { return !empty() && ranges_.front().first == kNullCode; }
  // How many of the codes in `within` it has.
  [[nodiscard]] double count(CodeRange within) const;

  [[nodiscard]] Verdict judge(CodeRange codes) const;
  [[nodiscard]] Verdict judge(const PageStats& page, uint32_t page_rows) const;

  [[nodiscard]] CodeSet complement(uint64_t max_code) const;

 private:
  std::vector<CodeRange> ranges_;
};

}  // namespace olap
