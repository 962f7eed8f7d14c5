#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/write/cancellable_loop.h"
#include "engine/write/coding.h"
#include "engine/write/radix_sort.h"

namespace olap {
namespace {

// A dictionary is chosen unless the strings are long and hardly ever repeat.
constexpr size_t kRawMeanBytes = 64;
constexpr double kRawDistinctShare = 0.95;
// Raw bytes repeat what the pool holds once, so a dictionary is used if they would grow past this.
constexpr size_t kMaxRawGrowthBytes = size_t{256} << 20;

constexpr size_t kPrefetchDistance = 8;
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

void sort_strings(const StringPool& pool, std::span<KeyedItem> all, KeyedItem* scratch) {
  std::vector<std::pair<std::span<KeyedItem>, size_t>> pending{{all, 0}};
  while (!pending.empty()) {
    const std::span<KeyedItem> items = pending.back().first;
    const size_t depth = pending.back().second;
    pending.pop_back();
    for_each_index(items.size(),
                   [&](size_t i) { items[i].key = key_at(pool[items[i].item], depth); });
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
  for_each_index(items.size(), [&](size_t i) {
    __builtin_prefetch(pool[items[std::min(i + kPrefetchDistance, items.size() - 1)].item].data());
    const std::string_view text = pool[items[i].item];
    std::ranges::copy(text, column.text.data() + offsets[i + 1]);
    offsets[i + 2] = offsets[i + 1] + text.size();
  });
  column.book.max_code = items.size();
  column.book.offsets = offsets;
  column.book.text = column.text.data();
}

void code_raw(const StringPool& pool, std::span<const uint32_t> ids, size_t text_bytes,
              CodedColumn& column) {
  const Buffer items(ids.size() * sizeof(KeyedItem));
  size_t count = 0;
  for_each_index(ids.size(), [&](size_t row) {
    items.as<KeyedItem>()[count].item = ids[row];
    column.code_span()[row] = ids[row] == 0 ? kNullCode : ++count;
  });
  column.book.ordered = false;
  fill_book(pool, {items.as<KeyedItem>(), count}, text_bytes, column);
}

// `code_of` comes marking the ids that are used.
void code_by_dictionary(const StringPool& pool, std::span<const uint32_t> ids, uint32_t* code_of,
                        CodedColumn& column) {
  const Buffer buffer(size_t{2} * pool.size() * sizeof(KeyedItem));
  auto* items = buffer.as<KeyedItem>();
  size_t count = 0;
  size_t text_bytes = 0;
  for_each_index(pool.size(), [&](size_t index) {
    if (const auto id = static_cast<uint32_t>(index + 1); code_of[id] != 0) {
      items[count++].item = id;
      text_bytes += pool[id].size();
    }
  });
  sort_strings(pool, {items, count}, items + count);
  fill_book(pool, {items, count}, text_bytes, column);
  for_each_index(count, [&](size_t i) { code_of[items[i].item] = i + 1; });
  for_each_index(ids.size(), [&](size_t row) { column.code_span()[row] = code_of[ids[row]]; });
}

}  // namespace

CodedColumn code_strings(OlapType type, const StringPool& pool, std::span<const uint32_t> ids,
                         Coding coding) {
  CodedColumn column;
  column.book.shape = {.type = type, .form = Form::kBytes};
  column.book.kind = CodeBook::Kind::kBytes;
  column.codes = Buffer(ids.size() * sizeof(uint64_t));
  column.row_count = ids.size();

  const Buffer used = Buffer::zeroed((size_t{pool.size()} + 1) * sizeof(uint32_t));
  size_t values = 0;
  size_t raw_bytes = 0;
  for_each_index(ids.size(), [&](size_t row) {
    if (ids[row] != 0) {
      used.as<uint32_t>()[ids[row]] = 1;
      raw_bytes += pool[ids[row]].size();
      ++values;
    }
  });
  const bool raw_pays = values > 1 && raw_bytes > values * kRawMeanBytes &&
                        pool.size() > kRawDistinctShare * static_cast<double>(values);
  const bool raw =
      coding.encoding == OLAP_ENCODING_AUTO ? raw_pays : coding.encoding == OLAP_ENCODING_RAW;
  if (raw && !coding.needs_order && raw_bytes <= std::max(pool.text_bytes(), kMaxRawGrowthBytes)) {
    code_raw(pool, ids, raw_bytes, column);
  } else {
    code_by_dictionary(pool, ids, used.as<uint32_t>(), column);
  }
  return column;
}

}  // namespace olap
