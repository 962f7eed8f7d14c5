// Numbers of known widths, packed into a row of words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace olap {

struct BitField {
  uint32_t word = 0;
  uint32_t shift = 0;
  uint32_t bits = 0;

  [[nodiscard]] uint64_t mask() const {
    return bits == 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
  }
  [[nodiscard]] uint64_t read(const int64_t* words) const {
    return (static_cast<uint64_t>(words[word]) >> shift) & mask();
  }

  // Sets the field, which was 0, to number(row) in rows that lie `stride` words apart. False if a
  // number did not fit.
  template <typename Number>
  [[nodiscard]] bool write(int64_t* rows, uint32_t count, uint32_t stride, Number number) const {
    const BitField field = *this;
    uint64_t all = 0;
    rows += field.word;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < count; ++row, rows += stride) {
      const uint64_t value = number(row);
      all |= value;
      *rows |= static_cast<int64_t>(value << field.shift);
    }
    return (all & ~mask()) == 0;
  }
};

// Puts each field into the first word that has room for it. There is always one word.
class BitFieldPlacer {
 public:
  BitField place(uint32_t bits) {
    if (bits == 0) {
      return {};
    }
    auto word = std::ranges::find_if(used_, [&](uint32_t used) { return used + bits <= 64; });
    if (word == used_.end()) {
      word = used_.insert(word, 0);
    }
    const BitField field{static_cast<uint32_t>(word - used_.begin()), *word, bits};
    *word += bits;
    return field;
  }

  [[nodiscard]] uint32_t words() const { return static_cast<uint32_t>(used_.size()); }
  [[nodiscard]] uint32_t used_bits(uint32_t word) const { return used_[word]; }

 private:
  std::vector<uint32_t> used_{0};
};

}  // namespace olap
