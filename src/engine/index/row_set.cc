#include "engine/index/row_set.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/abi/row_set.h"
#include "engine/segment/page.h"

namespace olap {
namespace {

struct Entry {
  uint32_t page;
  uint32_t end;
};

constexpr uint32_t kPageWords = mask_words(kPageRows);
constexpr size_t kBitmapBytes = kPageWords * sizeof(uint64_t);
// Clearing more rows than this one by one takes longer than going through a bitmap.
constexpr uint32_t kMaxListedRows = 256;

template <typename T>
T item_at(const char* bytes, size_t position) {
  T item;
  std::memcpy(&item, bytes + (position * sizeof(T)), sizeof(T));
  return item;
}

template <typename T>
void put_item(char* bytes, size_t position, T item) {
  std::memcpy(bytes + (position * sizeof(T)), &item, sizeof(T));
}

Entry entry_at(const char* encoded, size_t position) {
  return item_at<Entry>(encoded + sizeof(uint32_t), position);
}

size_t directory_size(size_t page_count) {
  return sizeof(uint32_t) + (page_count * sizeof(Entry));
}

// The first number below `count` for which `is_before` is false, or `count`.
template <typename IsBefore>
uint32_t partition_point(uint32_t count, const IsBefore& is_before) {
  uint32_t low = 0;
  for (uint32_t high = count; low < high;) {
    const uint32_t middle = low + ((high - low) / 2);
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

bool body_has(std::string_view body, uint32_t row) {
  if (body.size() == kBitmapBytes) {
    return ((item_at<uint64_t>(body.data(), row / kWordRows) >> (row % kWordRows)) & 1) != 0;
  }
  const auto count = static_cast<uint32_t>(body.size() / sizeof(uint16_t));
  const uint32_t place =
      partition_point(count, [&](uint32_t i) { return item_at<uint16_t>(body.data(), i) < row; });
  return place < count && item_at<uint16_t>(body.data(), place) == row;
}

size_t body_size(ConstRowMask page) {
  const uint32_t count = count_bits(page);
  return count > kMaxListedRows ? kBitmapBytes : count * sizeof(uint16_t);
}

void write_body(ConstRowMask page, size_t size, char* out) {
  if (size == kBitmapBytes) {
    std::memset(out, 0, size);
    std::memcpy(out, page.data(), page.size_bytes());
    return;
  }
  size_t count = 0;
  for (size_t word = 0; word < page.size(); ++word) {
    for (uint64_t bits = page[word]; bits != 0; bits &= bits - 1) {
      put_item(out, count++, static_cast<uint16_t>((word * kWordRows) + std::countr_zero(bits)));
    }
  }
}

// `bits` are those of a page that has `rows` rows.
bool read_body(std::string_view body, uint32_t rows, uint64_t* bits) {
  if (body.size() == kBitmapBytes) {
    for (uint32_t word = 0; word < mask_words(rows); ++word) {
      bits[word] |= item_at<uint64_t>(body.data(), word);
    }
    return rows % kWordRows == 0 || bits[rows / kWordRows] >> (rows % kWordRows) == 0;
  }
  for (size_t i = 0; i < body.size() / sizeof(uint16_t); ++i) {
    const auto row = item_at<uint16_t>(body.data(), i);
    if (row >= rows) {
      return false;
    }
    set_bit(bits, row);
  }
  return true;
}

}  // namespace

RowSet::RowSet(OlapBytes encoded)
    : bytes_(encoded.data), page_count_(encoded.size == 0 ? 0 : item_at<uint32_t>(bytes_, 0)) {}

uint32_t RowSet::first_entry_from(uint32_t page) const {
  return partition_point(page_count_, [&](uint32_t i) { return entry_at(bytes_, i).page < page; });
}

std::string_view RowSet::body_of(uint32_t page) const {
  const uint32_t place = first_entry_from(page);
  if (place == page_count_ || entry_at(bytes_, place).page != page) {
    return {};
  }
  const uint32_t begin = place == 0 ? 0 : entry_at(bytes_, place - 1).end;
  return {bytes_ + directory_size(page_count_) + begin, entry_at(bytes_, place).end - begin};
}

bool RowSet::is_near(RowRange rows) const {
  const uint32_t place = first_entry_from(rows.begin / kPageRows);
  return place < page_count_ && entry_at(bytes_, place).page <= (rows.end - 1) / kPageRows;
}

void RowSet::clear_in(RowMask mask, uint32_t first) const {
  const std::string_view body = body_of(first / kPageRows);
  const uint32_t skipped = first % kPageRows;
  if (body.size() == kBitmapBytes) {
    for (size_t word = 0; word < mask.size(); ++word) {
      mask[word] &= ~item_at<uint64_t>(body.data(), (skipped / kWordRows) + word);
    }
    return;
  }
  for (size_t i = 0; i < body.size() / sizeof(uint16_t); ++i) {
    const uint32_t bit = item_at<uint16_t>(body.data(), i) - skipped;  // wraps for an earlier row
    if (bit / kWordRows < mask.size()) {
      mask[bit / kWordRows] &= ~(uint64_t{1} << (bit % kWordRows));
    }
  }
}

void RowSet::remove_from(std::vector<uint32_t>& rows, size_t start) const {
  size_t kept = start;
  for (size_t i = start; i < rows.size();) {
    const uint32_t page = rows[i] / kPageRows;
    const std::string_view body = body_of(page);
    for (; i < rows.size() && rows[i] / kPageRows == page; ++i) {
      rows[kept] = rows[i];
      kept += body_has(body, rows[i] % kPageRows) ? 0 : 1;
    }
  }
  rows.resize(kept);
}

}  // namespace olap

size_t olap_row_set_encode(const uint64_t* bits, uint32_t row_count, char* out) {
  const olap::ConstRowMask all(bits, olap::mask_words(row_count));
  const auto for_each_body = [&](const auto& visit) {
    for (size_t word = 0; word < all.size(); word += olap::kPageWords) {
      const auto page = all.subspan(word, std::min<size_t>(olap::kPageWords, all.size() - word));
      if (const size_t size = olap::body_size(page); size > 0) {
        visit(static_cast<uint32_t>(word / olap::kPageWords), page, size);
      }
    }
  };
  uint32_t page_count = 0;
  size_t total = 0;
  for_each_body([&](uint32_t /*number*/, olap::ConstRowMask /*page*/, size_t size) {
    ++page_count;
    total += size;
  });
  if (page_count == 0) {
    return 0;
  }
  if (out != nullptr) {
    uint32_t written = 0;
    uint32_t end = 0;
    olap::put_item(out, 0, page_count);
    for_each_body([&](uint32_t number, olap::ConstRowMask page, size_t size) {
      olap::write_body(page, size, out + olap::directory_size(page_count) + end);
      end += size;
      olap::put_item(out + sizeof(uint32_t), written++, olap::Entry{number, end});
    });
  }
  return olap::directory_size(page_count) + total;
}

bool olap_row_set_decode(OlapBytes encoded, uint32_t row_count, uint64_t* bits) {
  if (encoded.size < sizeof(uint32_t)) {
    return encoded.size == 0;
  }
  const auto page_count = olap::item_at<uint32_t>(encoded.data, 0);
  if (olap::directory_size(page_count) > encoded.size) {
    return false;
  }
  const std::string_view bodies =
      std::string_view(encoded.data, encoded.size).substr(olap::directory_size(page_count));
  uint32_t begin = 0;
  for (uint32_t i = 0; i < page_count; ++i) {
    const olap::Entry entry = olap::entry_at(encoded.data, i);
    const uint64_t first = uint64_t{entry.page} * olap::kPageRows;
    if (first >= row_count || entry.end <= begin || entry.end > bodies.size() ||
        !olap::read_body(bodies.substr(begin, entry.end - begin),
                         std::min<uint64_t>(row_count - first, olap::kPageRows),
                         bits + (first / olap::kWordRows))) {
      return false;
    }
    begin = entry.end;
  }
  return begin == bodies.size();
}
