// A table of the hashes themselves while they are few; then the same header before HyperLogLog's
// registers, a byte each. The form depends only on the number of distinct hashes.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/sketch/sketch.h"
#include "engine/sketch/slot_table.h"

namespace olap::distinct_sketch {
namespace {

constexpr size_t kHeaderSize = kSketchFieldsOffset;
using Hashes = SlotTable<SketchKind::kHashes, kHeaderSize, 0>;

// The standard error is 1.04 / sqrt(kRegisters), or 0.81%.
constexpr int kIndexBits = 14;
constexpr size_t kRegisters = size_t{1} << kIndexBits;
constexpr size_t kDenseSize = kHeaderSize + kRegisters;
constexpr int kMaxRank = 64 - kIndexBits;

bool is_dense(std::string_view state) {
  return state.size() == kDenseSize && kind_of(state.data()) == SketchKind::kRegisters;
}

// The hash has its lowest bit set.
void add_to_registers(char* state, uint64_t hash) {
  auto& rank = reinterpret_cast<uint8_t*>(state + kHeaderSize)[hash >> (64 - kIndexBits)];
  rank = std::max<uint8_t>(rank, std::countl_zero(hash << kIndexBits) + 1);
}

const uint8_t* checked_registers(std::string_view state) {
  const auto* registers = reinterpret_cast<const uint8_t*>(state.data() + kHeaderSize);
  uint8_t highest = 0;
  for (size_t i = 0; i < kRegisters; ++i) {
    highest = std::max(highest, registers[i]);
  }
  check_sketch(highest > 0 && highest <= kMaxRank);
  return registers;
}

void make_dense(char* state, size_t size) {
  if (is_dense({state, size})) {
    return;
  }
  const std::vector<uint64_t> hashes = Hashes(state, size).copy_entries();
  std::memset(state, 0, kDenseSize);
  store_field(state + kSketchKindOffset, SketchKind::kRegisters);
  for (const uint64_t hash : hashes) {
    add_to_registers(state, hash);
  }
}

// Gives a table of hashes the form and size for this many, if that fits. Returns the size.
size_t reserve(char* state, size_t size, size_t capacity, size_t entries) {
  const size_t needed = entries > kExactLimit ? kDenseSize : Hashes::size_for(entries);
  if (needed <= capacity) {
    if (entries > kExactLimit) {
      make_dense(state, size);
    } else {
      Hashes(state, size).grow(needed);
    }
  }
  return needed;
}

// The state has room.
void insert(char* state, size_t size, uint64_t hash) {
  if (is_dense({state, size})) {
    add_to_registers(state, hash);
  } else {
    Hashes(state, size).insert(hash);
  }
}

// Apart from add(), to keep its common path short.
[[gnu::noinline]] size_t add_new(char* state, size_t size, size_t capacity, uint64_t hash) {
  size = reserve(state, size, capacity, Hashes(state, size).entries() + 1);
  if (size <= capacity) {
    insert(state, size, hash);
  }
  return size;
}

size_t merge_registers(char* state, size_t size, size_t capacity, const uint8_t* others) {
  if (capacity >= kDenseSize) {
    make_dense(state, size);
    auto* registers = reinterpret_cast<uint8_t*>(state + kHeaderSize);
    for (size_t i = 0; i < kRegisters; ++i) {
      registers[i] = std::max(registers[i], others[i]);
    }
  }
  return kDenseSize;
}

// x + the sum of x^(2^k) * 2^(k-1) over k from 1: what the empty registers, a share x, stand for.
double weigh_empty(double share) {
  double sum = share;
  double previous = -1;
  for (double weight = 1; sum != previous; weight *= 2) {
    share *= share;
    previous = sum;
    sum += share * weight;
  }
  return sum;
}

// Otmar Ertl's improved estimator, which has no bias to correct at any count. It takes only basic
// arithmetic, so it gives the same answer on every machine.
int64_t estimate_from_registers(const uint8_t* registers) {
  std::array<uint32_t, kMaxRank + 1> histogram{};
  for (size_t i = 0; i < kRegisters; ++i) {
    ++histogram[registers[i]];
  }
  double sum = 0;
  for (int rank = kMaxRank; rank >= 1; --rank) {
    sum = (sum + histogram[rank]) / 2;
  }
  const double count = kRegisters;
  sum += count * weigh_empty(histogram[0] / count);
  const double result = count * count / (2 * std::numbers::ln2 * sum);
  constexpr double kLargest = 0x1p62;
  return std::llround(std::clamp(result, kExactLimit + 1.0, kLargest));
}

}  // namespace

size_t add(char* state, size_t size, size_t capacity, uint64_t hash) {
  hash |= 1;  // 0 is a free slot
  if (is_dense({state, size})) {
    add_to_registers(state, hash);
    return size;
  }
  return Hashes(state, size).contains(hash) ? size : add_new(state, size, capacity, hash);
}

size_t merge(char* state, size_t size, size_t capacity, std::string_view other) {
  if (other.empty()) {
    return size;
  }
  if (is_dense(other)) {
    return merge_registers(state, size, capacity, checked_registers(other));
  }
  if (!is_dense({state, size})) {
    const Hashes own(state, size);
    size_t entries = own.entries();
    Hashes::read(other, [&](uint64_t hash) { entries += own.contains(hash | 1) ? 0 : 1; });
    size = reserve(state, size, capacity, entries);
  }
  if (size <= capacity) {
    Hashes::read(other, [&](uint64_t hash) { insert(state, size, hash | 1); });
  }
  return size;
}

int64_t estimate(std::string_view state) {
  if (is_dense(state)) {
    return estimate_from_registers(checked_registers(state));
  }
  int64_t count = 0;
  if (!state.empty()) {
    Hashes::read(state, [&](uint64_t /*hash*/) { ++count; });
  }
  return count;
}

}  // namespace olap::distinct_sketch
