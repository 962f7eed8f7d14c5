#include "engine/index/row_set.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "engine/abi/row_set.h"
#include "engine/index/binary_search.h"
#include "engine/runtime/raw_bytes.h"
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

Entry entry_at(const char* encoded, size_t position) {
  return item_at<Entry>(encoded + sizeof(uint32_t), position);
}

size_t directory_size(size_t page_count) {
  return sizeof(uint32_t) + (page_count * sizeof(Entry));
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

uint32_t page_count_of(OlapBytes encoded) {
  return encoded.size == 0 ? 0 : item_at<uint32_t>(encoded.data, 0);
}

std::string_view body_at(const char* encoded, uint32_t place) {
  const uint32_t begin = place == 0 ? 0 : entry_at(encoded, place - 1).end;
  return {encoded + directory_size(item_at<uint32_t>(encoded, 0)) + begin,
          entry_at(encoded, place).end - begin};
}

// Calls `read(first row, rows of the page, body)` for each body of a set that may be damaged.
// False if it is, or once `read` says false.
template <typename Read>
bool read_bodies(OlapBytes encoded, uint32_t row_count, const Read& read) {
  if (encoded.size < sizeof(uint32_t)) {
    return encoded.size == 0;
  }
  const uint32_t page_count = page_count_of(encoded);
  if (directory_size(page_count) > encoded.size) {
    return false;
  }
  const size_t total = encoded.size - directory_size(page_count);
  uint32_t begin = 0;
  for (uint32_t i = 0; i < page_count; ++i) {
    const Entry entry = entry_at(encoded.data, i);
    const uint64_t first = uint64_t{entry.page} * kPageRows;
    if (first >= row_count || entry.end <= begin || entry.end > total ||
        !read(first, std::min<uint64_t>(row_count - first, kPageRows), body_at(encoded.data, i))) {
      return false;
    }
    begin = entry.end;
  }
  return begin == total;
}

// Calls `visit(page, body, rows)` for each page that the set or the rows have.
template <typename Visit>
void for_each_page_of_both(OlapBytes set, std::span<const uint32_t> rows, const Visit& visit) {
  for (uint32_t place = 0; place < page_count_of(set) || !rows.empty();) {
    const uint32_t stored =
        place < page_count_of(set) ? entry_at(set.data, place).page : UINT32_MAX;
    const uint32_t page = rows.empty() ? stored : std::min(stored, rows[0] / kPageRows);
    const uint32_t count =
        partition_point(rows.size(), [&](uint32_t i) { return rows[i] / kPageRows == page; });
    visit(page, page == stored ? body_at(set.data, place++) : "", rows.first(count));
    rows = rows.subspan(count);
  }
}

// Writes a body with more rows, and returns its size.
size_t add_to_body(std::string_view body, std::span<const uint32_t> rows, char* out,
                   int64_t& added) {
  const size_t listed = body.size() / sizeof(uint16_t);
  if (listed + rows.size() > kMaxListedRows) {
    std::array<uint64_t, kPageWords> bits{};
    read_body(body, kPageRows, bits.data());
    added -= count_bits(bits);
    for (const uint32_t row : rows) {
      set_bit(bits.data(), row % kPageRows);
    }
    added += count_bits(bits);
    const size_t size = body_size(bits);
    write_body(bits, size, out);
    return size;
  }
  size_t next = 0;
  size_t count = 0;
  for (const uint32_t row : rows) {
    for (; next < listed && item_at<uint16_t>(body.data(), next) <= row % kPageRows; ++next) {
      put_item(out, count++, item_at<uint16_t>(body.data(), next));
    }
    if (count == 0 || item_at<uint16_t>(out, count - 1) != row % kPageRows) {
      put_item(out, count++, static_cast<uint16_t>(row % kPageRows));
      ++added;
    }
  }
  std::ranges::copy(body.substr(next * sizeof(uint16_t)), out + (count * sizeof(uint16_t)));
  return (count + listed - next) * sizeof(uint16_t);
}

}  // namespace

RowSet::RowSet(OlapBytes encoded) : bytes_(encoded.data), page_count_(page_count_of(encoded)) {}

uint32_t RowSet::first_entry_from(uint32_t page) const {
  return partition_point(page_count_, [&](uint32_t i) { return entry_at(bytes_, i).page < page; });
}

std::string_view RowSet::body_of(uint32_t page) const {
  const uint32_t place = first_entry_from(page);
  if (place == page_count_ || entry_at(bytes_, place).page != page) {
    return {};
  }
  return body_at(bytes_, place);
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
  return olap::read_bodies(encoded, row_count, [&](uint32_t first, uint32_t rows, auto body) {
    return olap::read_body(body, rows, bits + (first / olap::kWordRows));
  });
}

int64_t olap_row_set_list(OlapBytes encoded, uint32_t row_count, uint32_t* rows) {
  int64_t count = 0;
  const auto list = [&](uint32_t first, uint32_t page_rows, std::string_view body) {
    if (body.size() == olap::kBitmapBytes) {
      return false;
    }
    for (size_t i = 0; i < body.size() / sizeof(uint16_t); ++i) {
      const auto row = olap::item_at<uint16_t>(body.data(), i);
      if (row >= page_rows || (count > 0 && first + row <= rows[count - 1])) {
        return false;
      }
      rows[count++] = first + row;
    }
    return true;
  };
  return olap::read_bodies(encoded, row_count, list) ? count : -1;
}

size_t olap_row_set_room(OlapBytes set, size_t count, uint32_t row_count) {
  const size_t pages = std::min<size_t>(count, (row_count / olap::kPageRows) + 1);
  return set.size + olap::directory_size(pages) + (pages * olap::kBitmapBytes);
}

size_t olap_row_set_add(OlapBytes set, const uint32_t* rows, size_t count, char* out,
                        int64_t* added) {
  uint32_t page_count = 0;
  olap::for_each_page_of_both(set, {rows, count}, [&](auto... /*page*/) { ++page_count; });
  if (page_count == 0) {
    return 0;
  }
  char* bodies = out + olap::directory_size(page_count);
  uint32_t written = 0;
  uint32_t end = 0;
  olap::put_item(out, 0, page_count);
  olap::for_each_page_of_both(set, {rows, count}, [&](uint32_t page, auto body, auto more) {
    end += olap::add_to_body(body, more, bodies + end, *added);
    olap::put_item(out + sizeof(uint32_t), written++, olap::Entry{page, end});
  });
  return olap::directory_size(page_count) + end;
}
