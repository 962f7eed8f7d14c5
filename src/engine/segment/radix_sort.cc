#include "engine/segment/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "engine/segment/cancellable_loop.h"

namespace olap {
namespace {

constexpr size_t kInsertionSortItems = 24;
constexpr int kMaxDigitBits = 11;

void insertion_sort(std::span<KeyedItem> items) {
  for (size_t next = 1; next < items.size(); ++next) {
    const KeyedItem moved = items[next];
    size_t place = next;
    for (; place > 0 && items[place - 1].key > moved.key; --place) {
      items[place] = items[place - 1];
    }
    items[place] = moved;
  }
}

}  // namespace

// By the highest digit in which the keys differ, and then within each bucket, which soon fits the
// processor's cache. A digit has at least 4 bits, which bounds the depth.
void radix_sort(std::span<KeyedItem> items, KeyedItem* scratch) {  // NOLINT(misc-no-recursion)
  if (items.size() <= kInsertionSortItems) {
    insertion_sort(items);
    return;
  }
  checkpoint();
  uint64_t differing = 0;
  for (const KeyedItem& item : items) {
    differing |= item.key ^ items[0].key;
  }
  if (differing == 0) {
    return;
  }
  const int bits = std::min<int>(kMaxDigitBits, std::bit_width(items.size()) - 1);
  const int shift = std::max<int>(std::bit_width(differing), bits) - bits;
  const size_t buckets = size_t{1} << bits;
  const auto digit = [&](const KeyedItem& item) { return (item.key >> shift) & (buckets - 1); };

  std::array<uint32_t, size_t{1} << kMaxDigitBits> ends;
  std::fill_n(ends.begin(), buckets, 0);
  for (const KeyedItem& item : items) {
    ++ends[digit(item)];
  }
  std::exclusive_scan(ends.begin(), ends.begin() + buckets, ends.begin(), uint32_t{0});
  for_each_index(items.size(), [&](size_t i) { scratch[ends[digit(items[i])]++] = items[i]; });
  std::copy_n(scratch, items.size(), items.begin());

  for (size_t bucket = 0, start = 0; shift > 0 && bucket < buckets; start = ends[bucket++]) {
    radix_sort(items.subspan(start, ends[bucket] - start), scratch);
  }
}

}  // namespace olap
