// Packs records into fewer words while their states are small numbers, as those of one row are.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/group/record_layout.h"

namespace olap {

class Squeezer {
 public:
  // For records like these. Nothing if they have blobs, or would not shrink.
  static std::optional<Squeezer> learn(const RecordLayout& layout, const States& records);

  [[nodiscard]] uint32_t words() const { return words_; }

  // Nothing if a state does not fit.
  [[nodiscard]] std::optional<States> squeeze(const States& records, Arena& scratch) const;
  // Of records that lie next to each other.
  [[nodiscard]] States restore(const States& squeezed, Arena& scratch) const;

 private:
  explicit Squeezer(const RecordLayout& layout) : layout_(&layout) {}

  const RecordLayout* layout_;
  std::vector<BitField> fields_;  // one for each word of a record
  uint32_t words_ = 0;
};

}  // namespace olap
