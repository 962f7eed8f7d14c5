// A page stores each code less the page's least; if it has NULLs they are 0, and the rest move up.
//
//   packed:  a plane of the low 32 bits, then one of the bits above them
//   runs:    uint16 last row of each run, padded to 64; each run's number as uint32, or uint64
//            above 32 bits, padded to 64
#include "engine/segment/page.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/segment/part.h"

namespace olap {
namespace {

// Shorter runs decode more slowly than packed bits, whatever they save.
constexpr uint32_t kMinMeanRunRows = 16;

Frame frame_of(const PageStats& stats) {
  const bool zero_is_null = stats.null_count > 0 && stats.min_code > 0;
  const uint64_t base = stats.min_code - (zero_is_null ? 1 : 0);
  return {base, stats.max_code - base, zero_is_null};
}

uint32_t width_of(const Frame& frame) {
  return std::bit_width(frame.limit);
}

size_t plane_bytes(uint32_t rows, uint32_t width) {
  return size_t{blocks_for(rows)} * width * kBlockRows / 8;
}

size_t last_rows_bytes(uint32_t run_count) {
  return align_section(run_count * sizeof(uint16_t));
}

size_t encoded_bytes(uint32_t rows, uint32_t width, uint32_t run_count) {
  if (run_count == 0) {
    return plane_bytes(rows, width);
  }
  const size_t number_bytes = width > kPlaneWordBits ? sizeof(uint64_t) : sizeof(uint32_t);
  return last_rows_bytes(run_count) + align_section(run_count * number_bytes);
}

uint64_t number_of(uint64_t code, const Frame& frame) {
  return code == 0 ? 0 : code - frame.base;
}

template <typename Number>
void encode_runs(std::span<const uint64_t> codes, const Frame& frame, uint32_t run_count,
                 char* out) {
  auto* last_rows = reinterpret_cast<uint16_t*>(out);
  auto* numbers = reinterpret_cast<Number*>(out + last_rows_bytes(run_count));
  for (size_t row = 0; row < codes.size(); ++row) {
    if (row + 1 == codes.size() || codes[row] != codes[row + 1]) {
      *last_rows++ = row;
      *numbers++ = number_of(codes[row], frame);
    }
  }
}

void encode_plane(std::span<const uint64_t> codes, const Frame& frame, uint32_t shift,
                  uint32_t width, char* out) {
  for (size_t first = 0; width > 0 && first < codes.size(); first += kBlockRows) {
    std::array<uint32_t, kBlockRows> numbers{};
    const size_t count = std::min<size_t>(kBlockRows, codes.size() - first);
    for (size_t row = 0; row < count; ++row) {
      numbers[row] = number_of(codes[first + row], frame) >> shift;
    }
    pack_block(numbers.data(), width, reinterpret_cast<uint32_t*>(out + plane_bytes(first, width)));
  }
}

template <typename Code, typename CodeOf>
size_t fetch_leading(std::span<const uint32_t> rows, uint32_t row_count, Code* __restrict out,
                     CodeOf code_of) {
  const uint32_t start = rows[0] / kPageRows * kPageRows;
  out[0] = code_of(std::min(rows[0] - start, row_count - 1));
  size_t done = 1;
  for (; done < rows.size() && rows[done] - start < row_count; ++done) {
    out[done] = code_of(rows[done] - start);
  }
  return done;
}

}  // namespace

size_t max_page_bytes(uint32_t row_count, uint64_t max_code) {
  return plane_bytes(row_count, std::bit_width(max_code));
}

PagePlan plan_page(std::span<const uint64_t> codes) {
  const auto rows = static_cast<uint32_t>(codes.size());
  PageStats stats{};
  uint64_t below_min = ~uint64_t{0};  // NULL wraps around, and so never lowers this
  uint32_t run_count = 1;
  uint64_t previous = codes[0];
  for (const uint64_t code : codes) {
    below_min = std::min(below_min, code - 1);
    stats.max_code = std::max(stats.max_code, code);
    stats.null_count += code == 0 ? 1 : 0;
    run_count += code != previous ? 1 : 0;
    previous = code;
  }
  stats.min_code = below_min + 1;

  const uint32_t width = width_of(frame_of(stats));
  const bool runs_pay = 2 * encoded_bytes(rows, width, run_count) <= plane_bytes(rows, width) &&
                        (run_count * kMinMeanRunRows <= rows || rows < kBlockRows);
  run_count = runs_pay ? run_count : 0;
  stats.encoded_bytes = encoded_bytes(rows, width, run_count);
  return {stats, run_count};
}

void encode_page(std::span<const uint64_t> codes, const PagePlan& plan, char* out) {
  const Frame frame = frame_of(plan.stats);
  const uint32_t width = width_of(frame);
  std::fill_n(out, plan.stats.encoded_bytes, 0);
  if (plan.run_count == 0) {
    const uint32_t low_width = std::min(width, kPlaneWordBits);
    encode_plane(codes, frame, 0, low_width, out);
    encode_plane(codes, frame, kPlaneWordBits, width - low_width,
                 out + plane_bytes(codes.size(), low_width));
  } else if (width > kPlaneWordBits) {
    encode_runs<uint64_t>(codes, frame, plan.run_count, out);
  } else {
    encode_runs<uint32_t>(codes, frame, plan.run_count, out);
  }
}

Page::Page(const PagePlan& plan, uint32_t row_count, const char* data)
    : frame_(frame_of(plan.stats)), row_count_(row_count), run_count_(plan.run_count) {
  const PageStats& stats = plan.stats;
  const uint32_t width = width_of(frame_);
  require_intact(stats.null_count <= row_count && stats.min_code <= stats.max_code &&
                     (stats.null_count == row_count ? stats.max_code == 0 : stats.min_code > 0),
                 "a page's statistics contradict each other");
  require_intact(
      run_count_ <= row_count && stats.encoded_bytes == encoded_bytes(row_count, width, run_count_),
      "a page has the wrong size");
  low_.width = std::min(width, kPlaneWordBits);
  high_.width = width - low_.width;
  if (run_count_ == 0) {
    low_.words = reinterpret_cast<const uint32_t*>(data);
    high_.words = low_.block(blocks_for(row_count));
  } else {
    run_last_rows_ = reinterpret_cast<const uint16_t*>(data);
    run_numbers_ = data + last_rows_bytes(run_count_);
  }
}

bool Page::is_one_plane(uint32_t first_row, uint32_t count) const {
  return run_count_ == 0 && low_.width > 0 && high_.width == 0 &&
         (first_row | count) % kBlockRows == 0 && first_row + count <= row_count_;
}

std::optional<uint64_t> Page::sum(uint32_t first_row, uint32_t count, const uint64_t* mask,
                                  uint32_t live) const {
  if (frame_.zero_is_null || !is_one_plane(first_row, count)) {
    return std::nullopt;
  }
  const uint64_t numbers = sum_numbers(low_, first_row / kBlockRows, count / kBlockRows, mask);
  return std::min(numbers, frame_.limit * live) + frame_.base * live;
}

bool Page::narrow(uint32_t first_row, uint32_t count, uint64_t least, uint64_t greatest,
                  uint64_t* mask) const {
  const bool wants_nulls = frame_.zero_is_null && least == 0;
  least = std::max(least, frame_.base + (frame_.zero_is_null ? 1 : 0));
  greatest = std::min(greatest, frame_.base + frame_.limit);
  if (wants_nulls || least > greatest || !is_one_plane(first_row, count)) {
    return false;
  }
  narrow_to_numbers(low_, first_row / kBlockRows, count / kBlockRows, least - frame_.base,
                    greatest - frame_.base, mask);
  return true;
}

// The first run that reaches the row, or the last.
uint32_t Page::find_run(uint32_t row) const {
  uint32_t run = 0;
  for (uint32_t remaining = run_count_; remaining > 1; remaining -= remaining / 2) {
    const uint32_t is_before = run_last_rows_[run + remaining / 2 - 1] < row ? 1 : 0;
    run += remaining / 2 & -is_before;
  }
  return run;
}

uint64_t Page::run_code(uint32_t run) const {
  return frame_.code(high_.width > 0 ? static_cast<const uint64_t*>(run_numbers_)[run]
                                     : static_cast<const uint32_t*>(run_numbers_)[run]);
}

template <typename Code>
void Page::decode_runs(uint32_t first_row, uint32_t count, Code* __restrict out) const {
  // Writing in strides that overshoot saves most of the mispredicted branches of short runs.
  constexpr uint32_t kStride = 32;
  const uint32_t room = blocks_for(count) * kBlockRows;
  uint32_t done = 0;
  for (uint32_t run = find_run(first_row); done < count; ++run) {
    const auto code = static_cast<Code>(run_code(run));
    const uint32_t end =
        run + 1 == run_count_ ? count : std::min(run_last_rows_[run] + 1 - first_row, count);
    uint32_t row = done;
    for (; row < end && row + kStride <= room; row += kStride) {
      std::fill_n(out + row, kStride, code);
    }
    for (; row < end; ++row) {
      out[row] = code;
    }
    done = std::max(done, end);
  }
}

template <typename Code>
void Page::decode(uint32_t first_row, uint32_t count, Code* out) const {
  if (run_count_ > 0) {
    decode_runs(first_row, count, out);
  } else if (low_.width == 0) {
    std::fill_n(out, count, static_cast<Code>(frame_.base));
  } else if constexpr (sizeof(Code) == sizeof(uint32_t)) {
    unpack(low_, first_row / kBlockRows, blocks_for(count), frame_, out);
  } else {
    unpack(low_, high_, first_row / kBlockRows, blocks_for(count), frame_, out);
  }
}

template <typename Code>
size_t Page::fetch(std::span<const uint32_t> rows, Code* out) const {
  if (run_count_ > 0) {
    return fetch_leading(rows, row_count_, out, [this, run = uint32_t{0}](uint32_t row) mutable {
      run += row > run_last_rows_[run] && run + 1 < run_count_ ? 1 : 0;
      if (row > run_last_rows_[run] || (run > 0 && row <= run_last_rows_[run - 1])) {
        run = find_run(row);
      }
      return run_code(run);
    });
  }
  if (low_.width == 0) {
    return fetch_leading(rows, row_count_, out, [this](uint32_t) { return frame_.base; });
  }
  if (high_.width == 0) {
    return fetch_leading(rows, row_count_, out, [low = low_, frame = frame_](uint32_t row) {
      return frame.code(low.at(row));
    });
  }
  return fetch_leading(rows, row_count_, out,
                       [low = low_, high = high_, frame = frame_](uint32_t row) {
                         return frame.code(low.at(row) | uint64_t{high.at(row)} << kPlaneWordBits);
                       });
}

template void Page::decode(uint32_t, uint32_t, uint32_t*) const;
template void Page::decode(uint32_t, uint32_t, uint64_t*) const;
template size_t Page::fetch(std::span<const uint32_t>, uint32_t*) const;
template size_t Page::fetch(std::span<const uint32_t>, uint64_t*) const;

}  // namespace olap
