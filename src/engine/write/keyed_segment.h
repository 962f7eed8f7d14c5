// Finding the rows of one stored segment by their keys.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/index/key_index.h"
#include "engine/segment/segment.h"
#include "engine/write/key_rules.h"

namespace olap {

// Each row's hash, from the segment's key index.
std::vector<uint32_t> read_key_hashes(const Segment& segment);

// Writes every `stride`th value of `out`, for up to kBatchRows rows. They borrow from the column
// and the arena.
void fetch_values(const Column& column, std::span<const uint32_t> rows, Arena& arena,
                  OlapValue* out, size_t stride);

// Gets up to kBatchRows matches, and the terms of their rows one after the other.
using MatchVisitor = std::function<void(std::span<const KeyIndex::Match>, const OlapValue* terms)>;

// Visits, in their order, the rows that have one of the hashes and are not deleted.
void visit_matches(const OlapTable& table, const OlapSegment& stored, const KeyRules& rules,
                   std::span<const uint32_t> hashes, const MatchVisitor& visit);

}  // namespace olap
