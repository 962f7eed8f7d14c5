// A table of counts by bucket, after the count of all values and the words of the least and the
// greatest. A slot is the bucket's number above its count.
//
// A value's bucket is the value rounded to 6 bits of mantissa. That takes a shift where DDSketch
// takes a logarithm, is the same on every machine, and keeps integers up to 128 exact. Doubles have
// fewer than 2^18 such buckets, so none is ever collapsed and the error bound holds for any input.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "engine/sketch/sketch.h"
#include "engine/sketch/slot_table.h"
#include "engine/values/shape.h"

namespace olap::quantile_sketch {
namespace {

struct Summary {
  uint64_t count;
  int64_t least;
  int64_t greatest;
};

constexpr int kCountBits = 46;  // as many as rounding drops from a double
constexpr uint64_t kMaxCount = (uint64_t{1} << kCountBits) - 1;
using Buckets = SlotTable<SketchKind::kBuckets, kSketchFieldsOffset + sizeof(Summary), kCountBits>;

// Buckets ascend from -Infinity, through kZeroBucket, to Infinity and then NaN.
constexpr uint64_t kZeroBucket = uint64_t{1} << (63 - kCountBits);
constexpr uint64_t kInfinityBits = std::bit_cast<uint64_t>(std::numeric_limits<double>::infinity());
constexpr uint64_t kInfinityStep = kInfinityBits >> kCountBits;
constexpr uint64_t kNanBucket = kZeroBucket + kInfinityStep + 1;

uint64_t bucket_of(double value) {
  if (std::isnan(value)) {
    return kNanBucket;
  }
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const uint64_t rounded = (bits + (uint64_t{1} << (kCountBits - 1))) >> kCountBits;
  const uint64_t step = std::min(rounded, kInfinityStep - (bits < kInfinityBits ? 1 : 0));
  const uint64_t sign = -(std::bit_cast<uint64_t>(value) >> 63);
  return kZeroBucket + ((step ^ sign) - sign);
}

double value_of(uint64_t bucket) {
  const bool negative = bucket < kZeroBucket;
  const uint64_t step = negative ? kZeroBucket - bucket : bucket - kZeroBucket;
  const auto magnitude = std::bit_cast<double>(step << kCountBits);
  return negative ? -magnitude : magnitude;
}

Summary summary_of(const char* state) {
  return item_at<Summary>(state + kSketchFieldsOffset);
}

// Field by field, so that the next call's loads are forwarded from these stores.
void add_to_summary(char* state, const Summary& more) {
  char* count = state + kSketchFieldsOffset + offsetof(Summary, count);
  char* least = state + kSketchFieldsOffset + offsetof(Summary, least);
  char* greatest = state + kSketchFieldsOffset + offsetof(Summary, greatest);
  const auto before = item_at<uint64_t>(count);
  store_field(count, before + more.count);
  if (before == 0 || more.least < item_at<int64_t>(least)) {
    store_field(least, more.least);
  }
  if (before == 0 || more.greatest > item_at<int64_t>(greatest)) {
    store_field(greatest, more.greatest);
  }
}

// Calls `visit` with each slot of a sketch that is not empty, and may be corrupt.
template <typename Visit>
Summary read_checked(std::string_view state, Visit visit) {
  uint64_t count = 0;
  Buckets::read(state, [&](uint64_t slot) {
    const uint64_t bucket = slot >> kCountBits;
    count += slot & kMaxCount;
    check_sketch(bucket >= kZeroBucket - kInfinityStep && bucket <= kNanBucket &&
                 (slot & kMaxCount) != 0 && count <= kMaxCount);
    visit(slot);
  });
  const Summary summary = summary_of(state.data());
  check_sketch(summary.count == count && summary.least <= summary.greatest);
  return summary;
}

// Apart from add(), to keep its common path short.
[[gnu::noinline]] size_t add_bucket(Buckets buckets, size_t capacity, uint64_t entry) {
  const size_t needed = Buckets::size_for(buckets.entries() + 1);
  if (needed <= capacity) {
    buckets.grow(needed);
    buckets.insert(entry);
  }
  return needed;
}

}  // namespace

size_t add(char* state, size_t size, size_t capacity, double value) {
  const uint64_t entry = (bucket_of(value) << kCountBits) | 1;
  const Buckets buckets(state, size);
  char* slot = size == 0 ? nullptr : buckets.find(entry);
  if (slot != nullptr && item_at<uint64_t>(slot) != 0) {
    store_field(slot, item_at<uint64_t>(slot) + 1);
  } else {
    size = add_bucket(buckets, capacity, entry);
    if (size > capacity) {
      return size;
    }
  }
  const int64_t word = float_to_word(value);
  add_to_summary(state, {1, word, word});
  return size;
}

size_t merge(char* state, size_t size, size_t capacity, std::string_view other) {
  if (other.empty()) {
    return size;
  }
  Buckets buckets(state, size);
  size_t entries = buckets.entries();
  const Summary more =
      read_checked(other, [&](uint64_t slot) { entries += buckets.contains(slot) ? 0 : 1; });
  // Half of what a slot can count, so that no number of later calls of add() overflows one.
  if ((size == 0 ? 0 : summary_of(state).count) + more.count > kMaxCount / 2) {
    throw Error(sqlstate::kProgramLimit, "too many values for an approximate percentile");
  }
  const size_t needed = Buckets::size_for(entries);
  if (needed <= capacity) {
    buckets.grow(needed);
    Buckets::read(other, [&](uint64_t slot) { buckets.insert(slot); });
    check_sketch(buckets.entries() == entries);  // else `other` has a bucket twice
    add_to_summary(state, more);
  }
  return needed;
}

std::optional<double> quantile(std::string_view state, double fraction) {
  if (state.empty()) {
    return std::nullopt;
  }
  std::vector<uint64_t> slots;
  const Summary summary = read_checked(state, [&](uint64_t slot) { slots.push_back(slot); });
  const auto rank = static_cast<uint64_t>(std::ceil(fraction * static_cast<double>(summary.count)));
  if (rank <= 1 || rank >= summary.count) {
    return word_to_float(rank <= 1 ? summary.least : summary.greatest);
  }
  std::ranges::sort(slots);
  auto slot = slots.begin();
  for (uint64_t seen = *slot & kMaxCount; seen < rank; seen += *slot & kMaxCount) {
    ++slot;
  }
  const int64_t word = float_to_word(value_of(*slot >> kCountBits));
  return word_to_float(std::clamp(word, summary.least, summary.greatest));
}

}  // namespace olap::quantile_sketch
