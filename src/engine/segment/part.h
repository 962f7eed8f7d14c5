// Parts: the runs of bytes that a segment is made of, each read and cached alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "engine/abi/segment.h"
#include "engine/runtime/memory.h"

namespace olap {

// Segments store these numbers: never change one. A reader ignores kinds that it does not know.
enum class PartKind : uint32_t {
  kDirectory = 0,  // the first chunk; not listed in itself
  // Numbered by column id:
  kColumn = 1,
  kInvertedIndex = 2,
  kRangeIndex = 3,
  kBloomFilter = 4,
  kTextIndex = 5,
  kTrigramIndex = 6,
  kJsonIndex = 7,
  kGeoIndex = 8,
  kElementIndex = 9,
  // Of the whole segment:
  kStarTree = 32,
  kStarTreeColumn = 33,
  kKeyIndex = 34,
};

inline constexpr std::array kIndexKinds{OLAP_INDEX_INVERTED, OLAP_INDEX_RANGE,   OLAP_INDEX_BLOOM,
                                        OLAP_INDEX_TEXT,     OLAP_INDEX_TRIGRAM, OLAP_INDEX_JSON,
                                        OLAP_INDEX_GEO,      OLAP_INDEX_ELEMENTS};

// The two are numbered in one order.
constexpr PartKind part_kind_of(OlapIndexKind kind) {
  return PartKind{static_cast<uint32_t>(PartKind::kInvertedIndex) +
                  std::countr_zero<uint32_t>(kind)};
}

struct PartId {
  PartKind kind = PartKind::kDirectory;
  uint32_t number = 0;

  bool operator==(const PartId&) const = default;
};

inline constexpr int kStarTreeColumnBits = 16;

inline PartId star_tree_column(uint32_t tree, uint32_t column) {
  return {PartKind::kStarTreeColumn, tree << kStarTreeColumnBits | column};
}

// Aligned to 64, and readable kSimdPadding bytes past its end. Its checksum was right, but the
// owner of a table can store anything: whoever reads a part checks its bounds.
struct Part {
  std::string_view bytes;
  std::shared_ptr<const void> owner;

  explicit operator bool() const { return owner != nullptr; }
};

inline Part make_part(Buffer buffer) {
  auto owner = std::make_shared<const Buffer>(std::move(buffer));
  return {{owner->data(), owner->size()}, owner};
}

// The arrays within a part start at multiples of this.
inline constexpr size_t kSectionAlignment = 64;

constexpr size_t align_section(size_t size) {
  return (size + kSectionAlignment - 1) / kSectionAlignment * kSectionAlignment;
}

// Thrown by code that reads stored bytes without knowing whose they are. Segment turns it into an
// error that names them.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require_intact(bool condition, const char* fault) {
  if (!condition) {
    throw Damage(fault);
  }
}

// Cuts a part into its sections.
class Sections {
 public:
  explicit Sections(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  std::span<const T> take(uint64_t count) {
    require_intact(count <= rest_.size() / sizeof(T), "it is cut short");
    const std::span section(reinterpret_cast<const T*>(rest_.data()), count);
    rest_.remove_prefix(std::min(rest_.size(), align_section(section.size_bytes())));
    return section;
  }

 private:
  std::string_view rest_;
};

}  // namespace olap
