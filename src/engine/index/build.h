// Building the indexes of one column of a segment that is being sealed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/values/code_book.h"

namespace olap {

// Stored as a part of the segment, and read back at an address that is a multiple of 8.
struct IndexPart {
  OlapIndexKind kind;
  std::string bytes;
};

// `codes` has each row's code, in stored order, and `kinds` has OlapIndexKind bits. Gives one part
// of each kind, except that an inverted or range index needs an ordered book: on bytes, a
// dictionary.
std::vector<IndexPart> build_indexes(std::span<const uint64_t> codes, const CodeBook& book,
                                     uint32_t kinds);

}  // namespace olap
