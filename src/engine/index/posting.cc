#include "engine/index/posting.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <new>

#include "engine/index/row_mask.h"
#include "engine/runtime/raw_bytes.h"
#include "engine/segment/part.h"

namespace olap {
namespace {

// From the Roaring format's specification.
constexpr uint32_t kCookie = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
constexpr uint32_t kMinContainersWithOffsets = 4;
constexpr uint32_t kMaxArraySize = 4096;
constexpr size_t kBitmapBytes = kContainerRows / 8;
constexpr size_t kContainerHeaderBytes = 8;

constexpr const char* kMalformed = "an index has a malformed bitmap";

// The first index below `size` whose value is not less than `wanted`, or `size`.
template <typename ValueAt>
uint32_t first_not_below(uint32_t size, uint32_t wanted, const ValueAt& value_at) {
  if (size == 0 || value_at(0) >= wanted) {
    return 0;
  }
  uint32_t below = 0;
  for (; size > 1; size -= size / 2) {
    below += value_at(below + (size / 2)) < wanted ? size / 2 : 0;
  }
  return below + 1;
}

size_t count_containers(std::span<const uint32_t> rows) {
  size_t containers = 1;
  for (size_t i = 1; i < rows.size(); ++i) {
    containers += (rows[i] ^ rows[i - 1]) >= kContainerRows ? 1 : 0;
  }
  return containers;
}

// Writes nothing, and returns false, unless the bitmap is shorter than the plain rows.
bool write_roaring(std::span<const uint32_t> rows, std::string& out) {
  if ((count_containers(rows) + 1) * kContainerHeaderBytes >= rows.size() * sizeof(uint16_t)) {
    return false;
  }
  const std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)> bitmap(
      roaring_bitmap_of_ptr(rows.size(), rows.data()), &roaring_bitmap_free);
  if (bitmap == nullptr) {
    throw std::bad_alloc();
  }
  roaring_bitmap_run_optimize(bitmap.get());
  const size_t size = roaring_bitmap_portable_size_in_bytes(bitmap.get());
  if (size >= rows.size_bytes()) {
    return false;
  }
  out.resize(out.size() + size);
  roaring_bitmap_portable_serialize(bitmap.get(), &out[out.size() - size]);
  return true;
}

}  // namespace

void write_posting(std::span<const uint32_t> rows, std::string& out) {
  if (!write_roaring(rows, out)) {
    out.append(reinterpret_cast<const char*>(rows.data()), rows.size_bytes());
  }
}

// Its windows are of the rows' low 16 bits.
class Posting::Container {
 public:
  enum class Kind : uint8_t { kArray, kBitmap, kRuns };

  // `size` is the number of an array's rows, or of runs.
  Container(Kind kind, const char* data, uint32_t size) : kind_(kind), data_(data), size_(size) {}

  [[nodiscard]] const char* end() const {
    const size_t entry_bytes = kind_ == Kind::kRuns ? sizeof(uint32_t) : sizeof(uint16_t);
    return data_ + (kind_ == Kind::kBitmap ? kBitmapBytes : size_ * entry_bytes);
  }

  void mark(RowRange window, uint64_t* mask) const {
    if (kind_ == Kind::kBitmap) {
      const uint32_t words = mask_words(window.size());
      for (uint32_t i = 0; i < words; ++i) {
        mask[i] |= item_at<uint64_t>(data_, (window.begin / kWordRows) + i);
      }
    } else if (kind_ == Kind::kArray) {
      const uint32_t size = size_;
      for (uint32_t i = first_from(window.begin); i < size; ++i) {
        const uint32_t bit = number(i) - window.begin;
        if (bit >= window.size()) {
          break;
        }
        set_bit(mask, bit);
      }
    } else {
      for_each_run(window, [&](RowRange run) {
        set_bits(mask, run.begin - window.begin, run.end - window.begin);
      });
    }
  }

  void probe(std::span<const uint32_t> rows, uint32_t first_bit, uint64_t* found) const {
    // Skipping through an array pays once there is a row to look for every few cache lines.
    constexpr size_t kEntriesPerSearch = 256;
    if (kind_ == Kind::kArray && rows.size() * kEntriesPerSearch >= size_) {
      find_in_array(data_, size_, rows, first_bit, found);
      return;
    }
    for (uint32_t i = 0; i < rows.size(); ++i) {
      const uint32_t bit = first_bit + i;
      found[bit / kWordRows] |= uint64_t{has(rows[i] % kContainerRows)} << (bit % kWordRows);
    }
  }

  void collect(RowRange window, uint32_t base, std::vector<uint32_t>& out) const {
    if (kind_ == Kind::kArray) {
      const uint32_t first = first_from(window.begin);
      const uint32_t last =
          window.end == kContainerRows ? size_ : std::max(first, first_from(window.end));
      out.resize(out.size() + (last - first));
      uint32_t* next = out.data() + out.size() - (last - first);
      for (size_t i = first; i < last; ++i) {
        *next++ = base + item_at<uint16_t>(data_, i);
      }
      return;
    }
    std::array<uint64_t, mask_words(kContainerRows)> mask{};
    std::array<uint64_t, mask_words(kContainerRows)> wanted{};
    mark({0, kContainerRows}, mask.data());
    set_bits(wanted.data(), window.begin, window.end);
    std::ranges::transform(mask, wanted, mask.begin(), std::bit_and());
    const size_t start = out.size();
    out.resize(start + count_bits(mask) + kMaskSlack);
    out.resize(start + list_bits(mask, base, &out[start]));
  }

 private:
  [[nodiscard]] uint32_t number(uint32_t index) const { return item_at<uint16_t>(data_, index); }
  [[nodiscard]] RowRange run(uint32_t index) const {
    return {number(2 * index), number(2 * index) + number((2 * index) + 1) + 1};
  }

  // The first of an array's rows, or of the runs, that does not lie before the row.
  [[nodiscard]] uint32_t first_from(uint32_t row) const {
    if (kind_ == Kind::kArray) {
      return first_not_below(size_, row, [this](uint32_t i) { return number(i); });
    }
    return first_not_below(size_, row, [this](uint32_t i) { return run(i).end - 1; });
  }

  [[nodiscard]] bool has(uint32_t row) const {
    if (kind_ == Kind::kBitmap) {
      return ((item_at<uint8_t>(data_, row / 8) >> (row % 8)) & 1) != 0;
    }
    const uint32_t index = first_from(row);
    return index < size_ && (kind_ == Kind::kArray ? number(index) : run(index).begin) <= row;
  }

  template <typename Visit>
  void for_each_run(RowRange window, const Visit& visit) const {
    for (uint32_t i = first_from(window.begin); i < size_ && run(i).begin < window.end; ++i) {
      const RowRange rows = run(i).clip(window);
      require_intact(!rows.empty(), kMalformed);
      visit(rows);
      window.begin = rows.end;
    }
  }

  Kind kind_;
  const char* data_;
  uint32_t size_;
};

Posting::Posting(std::string_view bytes, uint32_t row_count) : bytes_(bytes) {
  if (bytes.size() == row_count * sizeof(uint32_t)) {
    plain_ = true;
    size_ = row_count;
    return;
  }
  require_intact(bytes.size() >= 2 * sizeof(uint32_t), kMalformed);
  const bool has_runs = item_at<uint16_t>(bytes.data(), 0) == kCookieWithRuns;
  size_t used = 0;
  if (has_runs) {
    size_ = item_at<uint16_t>(bytes.data(), 1) + 1;
    run_flags_ = bytes.data() + sizeof(uint32_t);
    used = sizeof(uint32_t) + ((size_ + 7) / 8);
  } else {
    require_intact(item_at<uint32_t>(bytes.data(), 0) == kCookie, kMalformed);
    size_ = item_at<uint32_t>(bytes.data(), 1);
    used = 2 * sizeof(uint32_t);
  }
  const bool has_offsets = !has_runs || size_ >= kMinContainersWithOffsets;
  const size_t array_bytes = size_ * sizeof(uint32_t);
  require_intact(used + (has_offsets ? 2 * array_bytes : array_bytes) <= bytes.size(), kMalformed);
  descriptions_ = bytes.data() + used;
  offsets_ = has_offsets ? descriptions_ + array_bytes : nullptr;
}

uint32_t Posting::key(uint32_t index) const {
  return item_at<uint16_t>(descriptions_, size_t{2} * index);
}

uint32_t Posting::cardinality(uint32_t index) const {
  return item_at<uint16_t>(descriptions_, (size_t{2} * index) + 1) + 1;
}

uint32_t Posting::first_container_from(uint32_t row) const {
  return first_not_below(size_, row / kContainerRows, [this](uint32_t i) { return key(i); });
}

Posting::Container Posting::container_at(uint32_t index, size_t offset) const {
  require_intact(offset + sizeof(uint16_t) <= bytes_.size(), kMalformed);
  const char* data = bytes_.data() + offset;
  const uint32_t rows = cardinality(index);
  Container found(rows > kMaxArraySize ? Container::Kind::kBitmap : Container::Kind::kArray, data,
                  rows);
  if (run_flags_ != nullptr && ((run_flags_[index / 8] >> (index % 8)) & 1) != 0) {
    found = Container(Container::Kind::kRuns, data + sizeof(uint16_t), item_at<uint16_t>(data, 0));
  }
  require_intact(found.end() <= bytes_.data() + bytes_.size(), kMalformed);
  return found;
}

Posting::Container Posting::container(uint32_t index) const {
  if (offsets_ != nullptr) {
    return container_at(index, item_at<uint32_t>(offsets_, index));
  }
  const char* start = descriptions_ + (size_ * sizeof(uint32_t));
  for (uint32_t i = 0; i < index; ++i) {
    start = container_at(i, start - bytes_.data()).end();
  }
  return container_at(index, start - bytes_.data());
}

uint32_t Posting::plain_row(uint32_t index) const {
  return item_at<uint32_t>(bytes_.data(), index);
}

uint32_t Posting::first_plain_from(uint32_t row) const {
  return first_not_below(size_, row, [this](uint32_t i) { return plain_row(i); });
}

void Posting::mark(RowRange window, uint64_t* mask) const {
  if (plain_) {
    for (uint32_t i = first_plain_from(window.begin);
         i < size_ && plain_row(i) - window.begin < window.size(); ++i) {
      set_bit(mask, plain_row(i) - window.begin);
    }
    return;
  }
  const uint32_t index = first_container_from(window.begin);
  if (index < size_ && key(index) == window.begin / kContainerRows) {
    const uint32_t base = key(index) * kContainerRows;
    container(index).mark({window.begin - base, window.end - base}, mask);
  }
}

void Posting::probe(std::span<const uint32_t> rows, uint64_t* found) const {
  const auto size = static_cast<uint32_t>(rows.size());
  const auto first_row_from = [rows, size](uint32_t row) {
    return first_not_below(size, row, [rows](uint32_t i) { return rows[i]; });
  };
  if (plain_) {
    for (uint32_t i = first_plain_from(rows.front()); i < size_ && plain_row(i) <= rows.back();
         ++i) {
      const uint32_t bit = first_row_from(plain_row(i));
      if (rows[bit] == plain_row(i)) {
        set_bit(found, bit);
      }
    }
    return;
  }
  for (uint32_t first = 0; first < size;) {
    const uint32_t wanted = rows[first] / kContainerRows;
    const uint32_t last = first_row_from((wanted + 1) * kContainerRows);
    const uint32_t index = first_container_from(rows[first]);
    if (index < size_ && key(index) == wanted) {
      container(index).probe(rows.subspan(first, last - first), first, found);
    }
    first = last;
  }
}

void Posting::collect_containers(RowRange window, std::vector<uint32_t>& out) const {
  for (uint32_t i = first_container_from(window.begin); i < size_ && !window.empty(); ++i) {
    const uint32_t base = key(i) * kContainerRows;
    if (base >= window.end) {
      break;
    }
    const RowRange rows = window.clip({base, base + kContainerRows});
    require_intact(!rows.empty(), kMalformed);
    container(i).collect({rows.begin - base, rows.end - base}, base, out);
    window.begin = rows.end;
  }
}

void Posting::collect(RowRange window, std::vector<uint32_t>& out) const {
  const size_t start = out.size();
  if (plain_) {
    for (uint32_t i = first_plain_from(window.begin); i < size_ && plain_row(i) < window.end; ++i) {
      out.push_back(plain_row(i));
    }
  } else {
    collect_containers(window, out);
  }
  if (out.size() > start) {
    uint32_t faults = out[start] < window.begin || out.back() >= window.end ? 1 : 0;
    for (size_t i = start + 1; i < out.size(); ++i) {
      faults |= out[i] <= out[i - 1] ? 1 : 0;
    }
    require_intact(faults == 0, "an index has rows out of order");
  }
}

uint32_t Posting::count(RowRange window) const {
  if (plain_) {
    return first_plain_from(window.end) - first_plain_from(window.begin);
  }
  uint32_t rows = 0;
  for (uint32_t i = first_container_from(window.begin);
       i < size_ && key(i) * kContainerRows < window.end; ++i) {
    rows += cardinality(i);
  }
  return rows;
}

}  // namespace olap
