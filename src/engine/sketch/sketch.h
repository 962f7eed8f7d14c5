// Mergeable states of the approximate aggregates.
//
// A sketch is a plain string of bytes, at any alignment, that may be copied, spilled and stored.
// The empty string is the empty sketch. Its answers depend only on the values that went into it:
// not on their order, nor on how they were split and merged.
//
// add() and merge() work in place on `size` bytes in a buffer of `capacity`, and return the new
// size. **A result above `capacity` means that nothing was done**: move the bytes to a buffer of
// that many and call again. Sizes double, so there is no need to allocate more than is asked for.
//
// A sketch that is updated must have begun empty. One that is only read may come from storage:
// it is checked, and throws if it is corrupt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace olap {

// Counts distinct values from their hashes; see value_hash.h.
namespace distinct_sketch {

// Up to this many values are counted one by one; beyond it, by HyperLogLog.
inline constexpr uint32_t kExactLimit = 1536;

size_t add(char* state, size_t size, size_t capacity, uint64_t hash);
size_t merge(char* state, size_t size, size_t capacity, std::string_view other);
int64_t estimate(std::string_view state);

}  // namespace distinct_sketch

// Counts values in buckets of a fixed relative width.
namespace quantile_sketch {

inline constexpr double kRelativeError = 1.0 / 128;

size_t add(char* state, size_t size, size_t capacity, double value);
size_t merge(char* state, size_t size, size_t capacity, std::string_view other);
// Within kRelativeError of percentile_disc(fraction), for a fraction from 0 to 1. Nothing for an
// empty sketch.
std::optional<double> quantile(std::string_view state, double fraction);

}  // namespace quantile_sketch

}  // namespace olap
