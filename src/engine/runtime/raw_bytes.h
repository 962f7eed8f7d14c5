// Plain values in byte strings, at any alignment.
#pragma once

#include <cstring>
#include <span>
#include <string>

namespace olap {

// `position` counts items of type T.
template <typename T>
T item_at(const char* bytes, size_t position = 0) {
  T item;
  std::memcpy(&item, bytes + (position * sizeof(T)), sizeof(T));
  return item;
}

template <typename T>
void put_item(char* bytes, size_t position, T item) {
  std::memcpy(bytes + (position * sizeof(T)), &item, sizeof(T));
}

template <typename T>
void append_items(std::string& bytes, std::span<const T> items) {
  bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

}  // namespace olap
