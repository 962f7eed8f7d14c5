#include "engine/expr/text_run.h"

#include <algorithm>

namespace olap {
namespace {

constexpr uint64_t kMaxRunBytes = uint64_t{4} << 20;

// nullptr if the texts are too long.
const uint32_t* offsets_of(const std::string_view* texts, Rows rows) {
  auto* offsets = rows.arena().allocate<uint32_t>(rows.size() + 1);
  uint64_t end = offsets[0] = 0;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    end += texts[row].size();
    offsets[row + 1] = static_cast<uint32_t>(end);
  }
  return end <= kMaxRunBytes ? offsets : nullptr;
}

}  // namespace

std::optional<TextRun> TextRun::in_place(const std::string_view* texts, Rows rows) {
  const auto* gap = std::adjacent_find(texts, texts + rows.size(), [](auto left, auto right) {
    return left.data() + left.size() != right.data();
  });
  const uint32_t* offsets = gap == texts + rows.size() ? offsets_of(texts, rows) : nullptr;
  if (offsets == nullptr) {
    return std::nullopt;
  }
  return TextRun{texts[0].data(), offsets, rows.size()};
}

std::optional<TextRun> TextRun::of(const std::string_view* texts, Rows rows) {
  if (const std::optional<TextRun> run = in_place(texts, rows)) {
    return run;
  }
  const uint32_t* offsets = offsets_of(texts, rows);
  if (offsets == nullptr) {
    return std::nullopt;
  }
  auto* copy = rows.arena().allocate<char>(offsets[rows.size()]);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    prefetch_ahead(texts, row, rows.size());
    std::ranges::copy(texts[row], copy + offsets[row]);
  }
  return TextRun{copy, offsets, rows.size()};
}

}  // namespace olap
