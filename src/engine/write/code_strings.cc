#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"
#include "engine/write/coding.h"

namespace olap {
namespace {

// A dictionary is chosen unless the strings are long and hardly ever repeat.
constexpr size_t kRawMeanBytes = 64;
constexpr double kRawDistinctShare = 0.95;
// Raw bytes repeat what the pool holds once, so a dictionary is used if they would grow past this.
constexpr size_t kMaxRawGrowthBytes = size_t{256} << 20;

constexpr size_t kKeyBytes = 7;
constexpr uint64_t kLengthMask = 0xff;

// The bytes from `depth` on, above a count of them that is at most kKeyBytes + 1.
uint64_t key_at(std::string_view text, size_t depth) {
  const size_t rest = text.size() - depth;
  if (rest == 0) {
    return 0;
  }
  uint64_t bytes = 0;
  std::memcpy(&bytes, text.data() + depth, sizeof(bytes));
  const uint64_t kept = ~(~uint64_t{0} >> (8 * std::min(rest, kKeyBytes)));
  return (__builtin_bswap64(bytes) & kept) | std::min(rest, kKeyBytes + 1);
}

// Calls `step` with each item's position and string, which was fetched ahead from `depth` on.
template <typename Step>
void for_each_string(const StringPool& pool, std::span<const KeyedItem> items, size_t depth,
                     Step step) {
  for (size_t first = 0; first < items.size(); first += StringPool::kGroupSize) {
    checkpoint();
    const auto group = items.subspan(first, std::min(StringPool::kGroupSize, items.size() - first));
    for (const KeyedItem& item : group) {
      pool.prefetch_text(item.item, depth);
    }
    for (size_t i = 0; i < group.size(); ++i) {
      pool.prefetch_place(items[std::min(first + i + group.size(), items.size() - 1)].item);
      step(first + i, pool[group[i].item]);
    }
  }
}

void sort_strings(const StringPool& pool, std::span<KeyedItem> all, KeyedItem* scratch) {
  std::vector<std::pair<std::span<KeyedItem>, size_t>> pending{{all, 0}};
  while (!pending.empty()) {
    const std::span<KeyedItem> items = pending.back().first;
    const size_t depth = pending.back().second;
    pending.pop_back();
    for_each_string(pool, items, depth,
                    [&](size_t i, std::string_view text) { items[i].key = key_at(text, depth); });
    radix_sort(items, scratch);
    for (size_t start = 0, end = 0; start < items.size(); start = end) {
      while (end < items.size() && items[end].key == items[start].key) {
        ++end;
      }
      if (end - start > 1 && (items[start].key & kLengthMask) > kKeyBytes) {
        pending.emplace_back(items.subspan(start, end - start), depth + kKeyBytes);
      }
    }
  }
}

// Makes a book whose entries, from code 1 on, are the items' strings.
void fill_book(const StringPool& pool, std::span<const KeyedItem> items, size_t text_bytes,
               CodedColumn& column) {
  column.dictionary = Buffer((items.size() + 2) * sizeof(uint32_t));
  column.text = Buffer(text_bytes);
  auto* offsets = column.dictionary.as<uint32_t>();
  offsets[0] = offsets[1] = 0;
  for_each_string(pool, items, 0, [&](size_t i, std::string_view text) {
    std::ranges::copy(text, column.text.data() + offsets[i + 1]);
    offsets[i + 2] = offsets[i + 1] + text.size();
  });
  column.book.max_code = items.size();
  column.book.offsets = offsets;
  column.book.text = column.text.data();
}

// False, with nothing changed, if the bytes would grow too much.
bool code_raw(const StringPool& pool, std::span<uint32_t> ids, std::span<const uint32_t> order,
              CodedColumn& column) {
  size_t text_bytes = 0;
  for_each_index(ids.size(),
                 [&](size_t row) { text_bytes += ids[row] == 0 ? 0 : pool[ids[row]].size(); });
  if (text_bytes > std::max(pool.text_bytes(), kMaxRawGrowthBytes)) {
    return false;
  }
  const Buffer items(ids.size() * sizeof(KeyedItem));
  uint32_t count = 0;
  for_each_index(ids.size(), [&](size_t position) {
    if (uint32_t& id = ids[order.empty() ? position : order[position]]; id != 0) {
      items.as<KeyedItem>()[count].item = id;
      id = ++count;
    }
  });
  column.book.ordered = false;
  fill_book(pool, {items.as<KeyedItem>(), count}, text_bytes, column);
  return true;
}

void code_by_dictionary(const StringPool& pool, std::span<uint32_t> ids, CodedColumn& column) {
  const Buffer codes = Buffer::zeroed((size_t{pool.size()} + 1) * sizeof(uint32_t));
  auto* code_of = codes.as<uint32_t>();
  for_each_index(ids.size(), [&](size_t row) { code_of[ids[row]] = ids[row]; });

  const Buffer buffer(size_t{2} * pool.size() * sizeof(KeyedItem));
  auto* items = buffer.as<KeyedItem>();
  size_t count = 0;
  size_t text_bytes = 0;
  for_each_index(pool.size(), [&](size_t index) {
    if (const uint32_t id = code_of[index + 1]; id != 0) {
      items[count++].item = id;
      text_bytes += pool[id].size();
    }
  });
  sort_strings(pool, {items, count}, items + count);
  fill_book(pool, {items, count}, text_bytes, column);
  for_each_index(count, [&](size_t i) { code_of[items[i].item] = i + 1; });
  for_each_index(ids.size(), [&](size_t row) { ids[row] = code_of[ids[row]]; });
}

bool wants_raw(const StringPool& pool, std::span<const uint32_t> ids, EncodingChoice choice) {
  if (choice.needs_order || choice.encoding != OLAP_ENCODING_AUTO) {
    return !choice.needs_order && choice.encoding == OLAP_ENCODING_RAW;
  }
  const auto values = static_cast<double>(ids.size() - std::ranges::count(ids, 0));
  return pool.size() > 1 && pool.text_bytes() > pool.size() * kRawMeanBytes &&
         pool.size() > kRawDistinctShare * values;
}

}  // namespace

CodedColumn code_strings(OlapType type, const StringPool& pool, GrowingArray<uint32_t> ids,
                         size_t row_count, std::span<const uint32_t> order, EncodingChoice choice) {
  const std::span rows(ids.data(), row_count);
  CodedColumn column;
  column.book.shape = {.type = type, .form = Form::kBytes};
  column.book.kind = CodeBook::Kind::kBytes;
  column.codes = std::move(ids);
  if (!wants_raw(pool, rows, choice) || !code_raw(pool, rows, order, column)) {
    code_by_dictionary(pool, rows, column);
  }
  return column;
}

}  // namespace olap
