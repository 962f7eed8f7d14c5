// Testing arrays of codes against a set, with SIMD.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/index/code_set.h"
#include "engine/index/row_mask.h"

namespace olap {

// Immutable and thread-safe.
class CodeMatcher {
 public:
  CodeMatcher() = default;
  CodeMatcher(const CodeSet& codes, uint64_t max_code);

  // Clears the bit of each code that is not in the set. Reads 64 codes for each word of the mask;
  // those whose bit is clear may be anything.
  void narrow(const uint32_t* codes, RowMask mask) const;
  void narrow(const uint64_t* codes, RowMask mask) const;

  // In nanoseconds for each code.
  static double cost(const CodeSet& codes);

  // A set of many ranges. Bit (code - first) >> shift is set if a member falls on it, and bit
  // `limit`, which stands for all codes outside, is clear.
  struct Table {
    uint64_t first = 0;
    uint64_t limit = 0;
    int shift = 0;
    std::vector<uint64_t> bits;
  };

 private:
  void fill_table();
  template <typename Code>
  void narrow_by_table(const Code* codes, RowMask mask) const;

  CodeSet sought_;  // the set, or its complement if that is cheaper to look for
  bool negated_ = false;
  Table table_;
};

}  // namespace olap
