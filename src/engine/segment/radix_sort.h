// Sorting by 64-bit keys: for rows, and for dictionaries.
#pragma once

#include <cstdint>
#include <span>

namespace olap {

struct KeyedItem {
  uint64_t key;
  uint32_t item;
} __attribute__((packed, aligned(4)));

// Stable. `scratch` has room for as many items.
void radix_sort(std::span<KeyedItem> items, KeyedItem* scratch);

}  // namespace olap
