// Texts that lie one after the other, so that one pass over their bytes serves them all.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/expr/rows.h"

namespace olap {

// May be read kSimdPadding bytes past its end.
struct TextRun {
  const char* text;
  const uint32_t* offsets;  // of each text, and of the end
  uint32_t size;

  // The texts where they are, if they do lie so.
  static std::optional<TextRun> in_place(const std::string_view* texts, Rows rows);
  // The same, or else a copy. Nothing if they are so long that a pass for each costs no more.
  static std::optional<TextRun> of(const std::string_view* texts, Rows rows);

  std::string_view operator[](uint32_t row) const {
    return {text + offsets[row], text + offsets[row + 1]};
  }
  [[nodiscard]] std::string_view bytes() const { return {text + offsets[0], text + offsets[size]}; }
};

// Rows that were picked from a large dictionary are seldom in the cache.
inline void prefetch_ahead(const std::string_view* texts, uint32_t row, uint32_t size) {
  constexpr uint32_t kDistance = 16;
  if (row + kDistance < size) {
    const std::string_view text = texts[row + kDistance];
    __builtin_prefetch(text.data());
    __builtin_prefetch(text.data() + text.size());
  }
}

}  // namespace olap
