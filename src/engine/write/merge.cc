// Merging: the inputs' rows go through a buffer in their order, one input in memory at a time.
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/segment/segment.h"
#include "engine/write/row_buffer.h"

namespace olap {
namespace {

// How far one step may take the buffer past its limits.
constexpr int64_t kStepsPerLimit = 32;

class Merge {
 public:
  Merge(const OlapTable& table, bool seal) : table_(&table), seal_(seal), buffer_(table) {}

  void add(const OlapSegment& input) {
    const Segment segment(*table_, input, CacheUse::kReadOnly);
    std::vector<std::shared_ptr<const Column>> columns(table_->column_count);
    for_each_column(columns.size(), segment.row_count(),
                    [&](int column) { columns[column] = segment.column(column); });
    const double stored_per_row = stored_bytes(segment.summary()) / segment.row_count();
    const size_t step = rows_per_step(columns, stored_per_row);
    for (uint32_t done = 0; done < segment.row_count();) {
      const size_t count = std::min({size_t{segment.row_count() - done}, buffer_.room(), step});
      for_each_column(columns.size(), count,
                      [&](int column) { copy_rows(column, *columns[column], done, count); });
      buffer_.count_rows(count);
      input_bytes_ += stored_per_row * static_cast<double>(count);
      done += count;
      if (is_full()) {
        flush();
      }
    }
  }

  void flush() {
    buffer_.flush(seal_);
    input_bytes_ = 0;
  }

 private:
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

  void copy_rows(int position, const Column& column, uint32_t first_row, size_t count) {
    const CodeBook& book = column.book();
    Arena arena;
    for (size_t done = 0; done < count;) {
      checkpoint();
      const uint32_t row = first_row + done;
      const uint32_t skipped = row % kBlockRows;
      const auto size = static_cast<uint32_t>(std::min<size_t>(kBlockRows - skipped, count - done));
      alignas(kSimdPadding) std::array<uint64_t, kBlockRows + kSimdPadding> codes;
      std::array<OlapValue, kBlockRows> values;
      column.decode(row - skipped, skipped + size, codes.data());
      const Vector vector =
          book.decode(std::span<const uint64_t>(codes).subspan(skipped, size), book.shape, arena);
      to_values(vector, book.shape, size, values.data(), 1);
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
  bool seal_;
  RowBuffer buffer_;
  double input_bytes_ = 0;  // what the buffered rows took in the inputs
};

}  // namespace
}  // namespace olap

OlapJob* olap_merge_start(const OlapTable* table, const OlapSegment* segments, int segment_count,
                          bool seal, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job([=] {
      olap::Merge merge(*table, seal);
      for (const OlapSegment& segment : std::span(segments, segment_count)) {
        merge.add(segment);
      }
      merge.flush();
    });
  });
  return job;
}
