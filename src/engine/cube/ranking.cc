#include "engine/cube/ranking.h"

#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"

namespace olap {

Ranking::Ranking(std::span<const uint64_t> keys, uint64_t max_key)
    : ranks_(keys.size() * sizeof(uint32_t)) {
  // Up to this, the table takes less memory than sorting does.
  constexpr uint64_t kTableEntriesPerKey = 4;
  if (max_key / kTableEntriesPerKey < keys.size()) {
    rank_by_table(keys, max_key);
  } else {
    rank_by_sorting(keys);
  }
}

void Ranking::rank_by_table(std::span<const uint64_t> keys, uint64_t max_key) {
  const Buffer buffer = Buffer::zeroed((max_key + 1) * sizeof(uint32_t));
  auto* table = buffer.as<uint32_t>();
  size_t count = 0;
  for_each_index(keys.size(), [&](size_t i) { table[keys[i]] = 1; });
  for_each_index(max_key + 1, [&](size_t key) { count += table[key]; });
  // The buffer's padding takes what is written after the last key.
  keys_ = Buffer(count * sizeof(uint64_t));
  for_each_index(max_key + 1, [&, distinct = keys_.as<uint64_t>()](size_t key) {
    distinct[count_] = key;
    count_ += std::exchange(table[key], count_);
  });
  for_each_index(keys.size(), [&, out = ranks()](size_t i) { out[i] = table[keys[i]]; });
}

void Ranking::rank_by_sorting(std::span<const uint64_t> keys) {
  const Buffer buffer(2 * keys.size() * sizeof(KeyedItem));
  const std::span items(buffer.as<KeyedItem>(), keys.size());
  for_each_index(keys.size(), [&](size_t i) { items[i] = {keys[i], static_cast<uint32_t>(i)}; });
  radix_sort(items, items.data() + items.size());
  // The distinct keys move to the front.
  for_each_index(items.size(), [&](size_t i) {
    if (count_ == 0 || items[i].key != items[count_ - 1].key) {
      items[count_++].key = items[i].key;
    }
    ranks()[items[i].item] = count_ - 1;
  });
  keys_ = Buffer(count_ * sizeof(uint64_t));
  for_each_index(count_, [&](size_t rank) { keys_.as<uint64_t>()[rank] = items[rank].key; });
}

}  // namespace olap
