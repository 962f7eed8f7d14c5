// Merging: the inputs' rows go through a buffer in their order, one input in memory at a time.
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/index/row_set.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/segment/segment.h"
#include "engine/write/keyed_segment.h"
#include "engine/write/row_buffer.h"

namespace olap {
namespace {

// How far one step may take the buffer past its limits.
constexpr int64_t kStepsPerLimit = 32;

std::vector<uint32_t> live_rows(const OlapSegment& input, uint32_t row_count) {
  std::vector<uint32_t> rows(row_count);
  std::iota(rows.begin(), rows.end(), 0);
  if (const RowSet deleted(input.deleted); !deleted.empty()) {
    deleted.remove_from(rows, 0);
  }
  return rows;
}

class Merge {
 public:
  explicit Merge(const OlapTable& table) : table_(&table), buffer_(table) {}

  void add(const OlapSegment& input) {
    // The cache's files have no checksums, and damage that is merged would pass for data.
    const Segment segment(*table_, input, CacheUse::kBypass);
    const std::vector<uint32_t> live = live_rows(input, segment.row_count());
    const uint32_t first_source = std::exchange(input_rows_, input_rows_ + segment.row_count());
    if (live.empty()) {
      return;
    }
    std::vector<std::shared_ptr<const Column>> columns(table_->column_count);
    for_each_column(columns.size(), segment.row_count(),
                    [&](int column) { columns[column] = read_column(segment, column); });
    const double stored_per_row = stored_bytes(segment.summary()) / segment.row_count();
    const size_t step = rows_per_step(columns, stored_per_row);
    for (size_t done = 0; done < live.size();) {
      const size_t count = std::min({live.size() - done, buffer_.room(), step});
      const std::span<const uint32_t> rows(&live[done], count);
      for_each_column(columns.size(), count,
                      [&](int column) { copy_rows(column, *columns[column], rows); });
      for (const uint32_t row : rows) {
        sources_.push_back(first_source + row);
      }
      buffer_.count_rows(count);
      input_bytes_ += stored_per_row * static_cast<double>(count);
      done += count;
      // Left open, a segment that cannot grow would be merged again and again.
      if (is_full()) {
        flush(true);
      }
    }
  }

  void flush(bool seal) {
    buffer_.flush(seal, sources_);
    sources_.clear();
    input_bytes_ = 0;
  }

 private:
  [[nodiscard]] std::shared_ptr<const Column> read_column(const Segment& segment,
                                                          int column) const {
    if (table_->columns[column].id != OLAP_KEY_HASH_COLUMN) {
      return segment.column(column);
    }
    const std::vector<uint32_t> hashes = read_key_hashes(segment);
    const CodeBook book{.shape = widest_shape(OLAP_INT64), .max_code = uint64_t{UINT32_MAX} + 1};
    return std::make_shared<const Column>(
        encode_column(book, hashes.size(), [&](uint32_t first, std::span<uint64_t> codes) {
          for (size_t i = 0; i < codes.size(); ++i) {
            codes[i] = uint64_t{hashes[first + i]} + 1;
          }
        }));
  }

  [[nodiscard]] double stored_bytes(const Summary& summary) const {
    double bytes = 0;
    for (int column = 0; column < table_->column_count; ++column) {
      bytes += summary.column(column).storage.stored_bytes;
    }
    return bytes;
  }

  [[nodiscard]] size_t rows_per_step(std::span<const std::shared_ptr<const Column>> columns,
                                     double stored_per_row) const {
    double memory_per_row = 1;
    for (const auto& column : columns) {
      const CodeBook& book = column->book();
      const double text = book.offsets != nullptr ? book.offsets[book.max_code + 1] : 0;
      memory_per_row += sizeof(int64_t) + text / column->row_count();
    }
    const double rows = std::min(static_cast<double>(settings().query_memory) / memory_per_row,
                                 static_cast<double>(table_->segment_size) / (stored_per_row + 1));
    return static_cast<size_t>(std::clamp<double>(rows / kStepsPerLimit, 1, kPageRows));
  }

  void copy_rows(int position, const Column& column, std::span<const uint32_t> rows) {
    const CodeBook& book = column.book();
    Arena arena;
    for (size_t done = 0; done < rows.size();) {
      checkpoint();
      const uint32_t first = rows[done] / kBlockRows * kBlockRows;
      const auto rest = rows.subspan(done);
      const auto size =
          static_cast<uint32_t>(std::ranges::lower_bound(rest, first + kBlockRows) - rest.begin());
      const uint32_t decoded = rest[size - 1] + 1 - first;
      alignas(kSimdPadding) std::array<uint64_t, kBlockRows + kSimdPadding> codes;
      std::array<OlapValue, kBlockRows> values;
      column.decode(first, decoded, codes.data());
      for (uint32_t i = 0; size < decoded && i < size; ++i) {
        codes[i] = codes[rest[i] - first];
      }
      book.decode_values({codes.data(), size}, arena, values.data());
      buffer_.set_next_rows(position, values.data(), done, size);
      arena.reset();
      done += size;
    }
  }

  // Both figures err on the high side: the inputs' size when they are small, the estimate when the
  // rows compress well.
  [[nodiscard]] bool is_full() const {
    return buffer_.room() == 0 || buffer_.fills_memory() ||
           (static_cast<int64_t>(input_bytes_) >= table_->segment_size &&
            buffer_.estimate_stored_bytes() >= table_->segment_size);
  }

  const OlapTable* table_;
  RowBuffer buffer_;
  double input_bytes_ = 0;         // what the buffered rows took in the inputs
  uint32_t input_rows_ = 0;        // of the inputs so far, deleted or not
  std::vector<uint32_t> sources_;  // each buffered row's number among those
};

}  // namespace
}  // namespace olap

OlapJob* olap_merge_start(const OlapTable* table, const OlapSegment* segments, int segment_count,
                          bool seal, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job([=] {
      olap::Merge merge(*table);
      for (const OlapSegment& segment : std::span(segments, segment_count)) {
        merge.add(segment);
      }
      merge.flush(seal);
    });
  });
  return job;
}
