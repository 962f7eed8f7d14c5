#include "engine/scan/code_filter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr uint32_t kChunkWords = mask_words(kChunkRows);
constexpr uint32_t kBlockWords = mask_words(kBlockRows);

double share_of(const CodeSet& codes, CodeRange range) {
  return codes.count(range) / (static_cast<double>(range.last - range.first) + 1);
}

}  // namespace

CodeFilter::CodeFilter(ColumnReader column, CodeSet codes)
    : column_(std::move(column)),
      codes_(std::move(codes)),
      matcher_(codes_, column_->book().max_code),
      read_cost_(scan_cost(column_) + CodeMatcher::cost(codes_)) {
  estimate_.selectivity = share_of(codes_, {kNullCode, column_->book().max_code});
  estimate_.cost = read_cost_;
}

double CodeFilter::scan_cost(const ColumnReader& column) {
  // Decoding, and bringing the bits in at about 12 GB/s.
  constexpr double kDecodeCost = 0.04;
  constexpr double kBitCost = 0.01;
  return kDecodeCost + (kBitCost * static_cast<double>(std::bit_width(column->book().max_code)));
}

void CodeFilter::sample(std::span<const RowRange> rows) {
  constexpr uint32_t kSamples = kWordRows;
  const uint32_t stride = count_rows(rows) / kSamples;
  std::array<uint32_t, kSamples> picked;
  uint32_t rows_before = 0;
  for (uint32_t i = 0; i < kSamples; ++i) {
    // The offsets are uneven, so that periodic data cannot hide from the sample.
    const uint32_t rank = (i * stride) + ((i * i * 40503) % stride);
    for (; rank - rows_before >= rows.front().size(); rows = rows.subspan(1)) {
      rows_before += rows.front().size();
    }
    picked[i] = rows.front().begin + (rank - rows_before);
  }
  uint64_t passed = ~uint64_t{0};
  ScanCounters uncounted;
  read_rows(picked, {&passed, 1}, uncounted);
  estimate_.selectivity = (std::popcount(passed) + estimate_.selectivity) / (kSamples + 1);
}

double CodeFilter::share_of_page(uint32_t page) const {
  const PageStats& stats = column_->pages()[page];
  return share_of(codes_, {stats.min_code, stats.max_code});
}

Verdict CodeFilter::judge(uint32_t page) const {
  return codes_.judge(column_->pages()[page], rows_of_page(page, row_count()).size());
}

double CodeFilter::cost_of_reading(uint32_t rows, uint32_t live) const {
  return std::min(rows * read_cost_, live * kFetchCost);
}

// Gives `test` the rows that are left, a list at a time.
template <typename Test>
void CodeFilter::narrow_singly(const Window& window, RowMask mask, const Test& test) {
  for (uint32_t done = 0; done < mask.size();) {
    const RowMask rest = mask.subspan(done);
    const RowMask part = rest.first(longest_prefix(rest, kBlockWords, kChunkRows).words);
    std::array<uint32_t, kChunkRows + kMaskSlack> positions;
    std::array<uint32_t, kChunkRows + kMaskSlack> rows;
    const uint32_t count = list_bits(part, done * kWordRows, positions.data());
    done += static_cast<uint32_t>(part.size());
    if (count == 0) {
      continue;
    }
    for (uint32_t i = 0; i < count; ++i) {
      rows[i] = window.list != nullptr ? window.list[positions[i]] : window.first + positions[i];
    }
    MaskBuffer buffer;
    const RowMask passed = buffer.filled(count);
    test(std::span(rows.data(), count), passed);
    std::ranges::fill(part, 0);
    const uint32_t kept = compress(positions.data(), passed, rows.data());
    for (uint32_t i = 0; i < kept; ++i) {
      set_bit(mask.data(), rows[i]);
    }
  }
}

void CodeFilter::narrow(const Window& window, RowMask mask, ScanCounters& counters) const {
  checkpoint();
  if (window.list == nullptr) {
    const Verdict verdict = judge(window.page());
    if (verdict == Verdict::kNone) {
      std::ranges::fill(mask, 0);
    } else if (verdict == Verdict::kSome) {
      narrow_run(window, mask, count_bits(mask), counters);
    }
  } else if (window.size <= kChunkRows && count_bits(mask) == window.size) {
    narrow_rows({window.list, window.size}, mask, counters);
  } else {
    narrow_singly(window, mask, [&](std::span<const uint32_t> rows, RowMask passed) {
      narrow_rows(rows, passed, counters);
    });
  }
}

void CodeFilter::narrow_run(const Window& window, RowMask mask, uint32_t live,
                            ScanCounters& counters) const {
  read_run(window, mask, live, counters);
}

void CodeFilter::narrow_rows(std::span<const uint32_t> rows, RowMask mask,
                             ScanCounters& counters) const {
  read_rows(rows, mask, counters);
}

void CodeFilter::read_run(const Window& window, RowMask mask, uint32_t live,
                          ScanCounters& counters) const {
  counters.entries_in_filter += live;
  if (live * kFetchCost < window.size * read_cost_) {
    ScanCounters uncounted;
    narrow_singly(window, mask, [&](std::span<const uint32_t> rows, RowMask passed) {
      read_rows(rows, passed, uncounted);
    });
  } else if (column_.wide()) {
    decode_run<uint64_t>(window, mask, counters);
  } else {
    decode_run<uint32_t>(window, mask, counters);
  }
}

void CodeFilter::read_rows(std::span<const uint32_t> rows, RowMask mask,
                           ScanCounters& counters) const {
  counters.entries_in_filter += static_cast<int64_t>(rows.size());
  if (column_.wide()) {
    fetch_rows<uint64_t>(rows, mask);
  } else {
    fetch_rows<uint32_t>(rows, mask);
  }
}

template <typename Code>
void CodeFilter::decode_run(const Window& window, RowMask mask, ScanCounters& counters) const {
  alignas(64) std::array<Code, kChunkRows> codes;
  const std::span<const CodeRange> ranges = codes_.ranges();
  for (uint32_t word = 0; word < mask.size(); word += kChunkWords) {
    const RowMask part = mask.subspan(word, std::min<size_t>(kChunkWords, mask.size() - word));
    if (!is_clear(part)) {
      const auto rows = static_cast<uint32_t>(part.size() * kWordRows);
      const uint32_t first = window.first + (word * kWordRows);
      if (ranges.size() == 1 &&
          column_->page_of(first).narrow(first % kPageRows, rows, ranges[0].first, ranges[0].last,
                                         part.data())) {
        column_.count_bytes(first, rows, counters);
      } else {
        column_.decode(first, rows, codes.data(), counters);
        matcher_.narrow(codes.data(), part);
      }
    }
  }
}

template <typename Code>
void CodeFilter::fetch_rows(std::span<const uint32_t> rows, RowMask mask) const {
  alignas(64) std::array<Code, kChunkRows> codes;
  column_->fetch(rows, codes.data());
  matcher_.narrow(codes.data(), mask);
}

}  // namespace olap
