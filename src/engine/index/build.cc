#include "engine/index/build.h"

#include <algorithm>

#include "engine/index/bloom.h"
#include "engine/index/posting_index.h"
#include "engine/runtime/memory.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"

namespace olap {
namespace {

// In the middle of a range index a bin has this share of the rows, which keeps 32 of them in a
// Roaring container. Towards the ends, where open ranges are selective, a bin has this share of
// the rows beyond it.
constexpr uint32_t kMiddleBinShare = 2048;
constexpr uint32_t kTailBinShare = 8;
constexpr uint32_t kMinBinRows = 16;

// Gives each row a *slot*: a small number that rises with its code.
struct Histogram {
  Buffer slots;
  std::vector<uint32_t> counts;  // of each slot's rows
  std::vector<uint64_t> codes;   // of each slot; empty if the slots are the codes

  [[nodiscard]] uint64_t code(uint32_t slot) const { return codes.empty() ? slot : codes[slot]; }
};

Histogram make_histogram(std::span<const uint64_t> codes, uint64_t max_code) {
  Histogram histogram{Buffer(codes.size() * sizeof(uint32_t)), {}, {}};
  auto* slots = histogram.slots.as<uint32_t>();
  if (max_code <= 2 * codes.size()) {
    histogram.counts.resize(max_code + 1);
    for_each_index(codes.size(), [&](uint32_t row) {
      slots[row] = static_cast<uint32_t>(codes[row]);
      ++histogram.counts[slots[row]];
    });
    return histogram;
  }
  const Buffer buffer(2 * codes.size() * sizeof(KeyedItem));
  const std::span items(buffer.as<KeyedItem>(), codes.size());
  for_each_index(codes.size(), [&](uint32_t row) { items[row] = {codes[row], row}; });
  radix_sort(items, items.data() + items.size());
  for_each_index(codes.size(), [&](uint32_t i) {
    const uint64_t code = items[i].key;
    if (i == 0 || code != histogram.codes.back()) {
      histogram.codes.push_back(code);
      histogram.counts.push_back(0);
    }
    slots[items[i].item] = static_cast<uint32_t>(histogram.codes.size() - 1);
    ++histogram.counts.back();
  });
  return histogram;
}

// The most rows that a range index's bin of several codes may have, after `before` of `values`.
uint32_t bin_capacity(uint32_t before, uint32_t values) {
  const uint32_t beyond = std::min(before, values - before);
  return std::max(kMinBinRows, std::min(values / kMiddleBinShare, beyond / kTailBinShare));
}

std::string write_bins(const Histogram& histogram, uint32_t rows, OlapIndexKind kind) {
  const uint32_t nulls = histogram.code(0) == kNullCode ? histogram.counts[0] : 0;
  std::vector<CodeRange> bins;
  std::vector<uint32_t> rows_before;
  std::vector<uint32_t> bin_of_slot(histogram.counts.size());
  uint32_t placed = 0;
  uint32_t bin_limit = 0;
  for_each_index(histogram.counts.size(), [&](uint32_t slot) {
    const uint32_t count = histogram.counts[slot];
    if (count == 0) {
      return;
    }
    const uint64_t code = histogram.code(slot);
    if (placed + count > bin_limit) {
      bins.push_back({code, code});
      rows_before.push_back(placed);
      const bool wide = kind == OLAP_INDEX_RANGE && code != kNullCode;
      bin_limit = placed + (wide ? bin_capacity(placed - nulls, rows - nulls) : 0);
    }
    bins.back().last = code;
    bin_of_slot[slot] = static_cast<uint32_t>(bins.size() - 1);
    placed += count;
  });
  rows_before.push_back(rows);

  const Buffer binned(rows * sizeof(uint32_t));
  std::vector<uint32_t> next = rows_before;
  for_each_index(rows, [&](uint32_t row) {
    binned.as<uint32_t>()[next[bin_of_slot[histogram.slots.as<uint32_t>()[row]]]++] = row;
  });
  return write_posting_index(bins, rows_before, binned.as<uint32_t>());
}

}  // namespace

std::vector<IndexPart> build_indexes(std::span<const uint64_t> codes, const CodeBook& book,
                                     uint32_t kinds) {
  std::vector<IndexPart> parts;
  if (codes.empty()) {
    return parts;
  }
  if (book.ordered && (kinds & (OLAP_INDEX_INVERTED | OLAP_INDEX_RANGE)) != 0) {
    const Histogram histogram = make_histogram(codes, book.max_code);
    for (const OlapIndexKind kind : {OLAP_INDEX_INVERTED, OLAP_INDEX_RANGE}) {
      if ((kinds & kind) != 0) {
        parts.push_back({kind, write_bins(histogram, static_cast<uint32_t>(codes.size()), kind)});
      }
    }
  }
  if ((kinds & OLAP_INDEX_BLOOM) != 0) {
    parts.push_back({OLAP_INDEX_BLOOM, write_bloom(codes, book)});
  }
  return parts;
}

}  // namespace olap
