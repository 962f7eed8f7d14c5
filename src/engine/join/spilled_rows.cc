// A value is stored as its kind; then its scale and 8 bytes, or its size and its bytes.
#include "engine/join/spilled_rows.h"

#include <algorithm>
#include <cstring>

#include "engine/expr/tuple_set.h"
#include "engine/join/side_rows.h"
#include "engine/runtime/job.h"
#include "engine/values/vector.h"

namespace olap {
namespace {

constexpr size_t kMostHeaderBytes = 10;

template <typename T>
void put(char*& out, T value) {
  std::memcpy(out, &value, sizeof(T));
  out += sizeof(T);
}

template <typename T>
T take(const char*& in) {
  T value;
  std::memcpy(&value, in, sizeof(T));
  in += sizeof(T);
  return value;
}

// All writers' buffers, which may be twice their contents, get an eighth of the budget.
size_t bytes_per_chunk() {
  const int64_t buffers = int64_t{SpilledRows::kPartitions} * settings().max_threads;
  return std::clamp<int64_t>(current_budget()->limit() / 16 / buffers, 4 << 10, 128 << 10);
}

}  // namespace

SpilledRows::Writer::Writer(SpilledRows& rows, std::span<const Shape> key_shapes)
    : rows_(rows),
      key_shapes_(key_shapes),
      chunk_bytes_(bytes_per_chunk()),
      canonical_(key_shapes.size()) {}

void SpilledRows::Writer::add(const OlapValue* keys, const OlapValue* row) {
  for (size_t key = 0; key < canonical_.size(); ++key) {
    canonical_[key] = canonical_key(key_shapes_[key].type, keys[key]);
  }
  // The high bits, because a TupleSet places its entries by the low ones.
  const uint64_t hash = TupleSet(canonical_.size()).hash_of(canonical_.data());
  const auto partition = static_cast<uint32_t>((hash * kPartitions) >> 32);
  Pending& pending = pending_[partition];
  for (const OlapValue& value : std::span(row, rows_.width_)) {
    const bool is_bytes = value.kind == OLAP_VALUE_BYTES;
    pending.bytes.reserve(pending.size + kMostHeaderBytes + (is_bytes ? value.size : 0));
    char* out = pending.bytes.data() + pending.size;
    put(out, value.kind);
    if (is_bytes) {
      put(out, value.size);
      out = std::copy_n(value.data, value.size, out);
    } else if (value.kind != OLAP_VALUE_NULL) {
      put(out, value.scale);
      put(out, value.integer);
    }
    pending.size = out - pending.bytes.data();
  }
  if (++pending.rows == kBatchRows || pending.size >= chunk_bytes_) {
    flush(partition);
  }
}

void SpilledRows::Writer::flush(uint32_t partition) {
  Pending& pending = pending_[partition];
  if (pending.rows == 0) {
    return;
  }
  const uint64_t offset = rows_.file_.append(pending.bytes.data(), pending.size);
  const Chunk chunk{offset, pending.size, pending.rows};
  if (pending.size > 2 * chunk_bytes_) {
    pending.bytes = {};
  }
  pending.size = pending.rows = 0;
  const std::lock_guard lock(rows_.mutex_);
  rows_.chunks_[partition].push_back(chunk);
}

void SpilledRows::Writer::flush() {
  for (uint32_t partition = 0; partition < kPartitions; ++partition) {
    flush(partition);
  }
}

const OlapValue* SpilledRows::read(const Chunk& chunk, Arena& arena) const {
  char* bytes = arena.allocate<char>(chunk.bytes);
  file_.read(chunk.offset, bytes, chunk.bytes);
  const char* in = bytes;
  const std::span values(arena.allocate<OlapValue>(chunk.rows * width_), chunk.rows * width_);
  for (OlapValue& value : values) {
    value = {};
    value.kind = take<uint8_t>(in);
    if (value.kind == OLAP_VALUE_BYTES) {
      value.size = take<uint32_t>(in);
      value.data = in;
      in += value.size;
    } else if (value.kind != OLAP_VALUE_NULL) {
      value.scale = take<uint8_t>(in);
      value.integer = take<int64_t>(in);
    }
  }
  return values.data();
}

}  // namespace olap
