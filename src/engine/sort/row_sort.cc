// Rows are sorted a piece of key at a time. A piece is a word or 7 bytes of text, as a 64-bit rank;
// a radix sort orders the ranks, and only rows that tie are read again for their next piece. Keys
// that have no ranks, such as collated text, take a merge sort.
#include "engine/sort/row_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

namespace olap {
namespace {

using Entries = std::span<SortEntry>;

constexpr size_t kTextPieceBytes = 7;
constexpr uint64_t kTextGoesOn = kTextPieceBytes + 1;

// The text's first bytes above its size, or above kTextGoesOn if it has more.
uint64_t rank_text(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t bytes = 0;
  std::memcpy(&bytes, text.data(), sizeof bytes);
  const size_t taken = std::min(text.size(), kTextPieceBytes);
  return (__builtin_bswap64(bytes) & ~(~uint64_t{0} >> (8 * taken))) |
         std::min<uint64_t>(text.size(), kTextGoesOn);
}

bool has_ranks(const SortKey& key) {
  return key.has_words() || key.in_byte_order();
}

uint64_t rank_piece(const SortKey& key, const KeyValue& value, size_t offset) {
  return key.has_words() ? key.rank(value.word)
                         : key.directed(rank_text(value.bytes.substr(offset)));
}

// Calls `step` with each index below `count`, and checkpoint() now and then.
template <typename Step>
void for_each_index(size_t count, Step step) {
  constexpr size_t kStepsPerCheckpoint = 4096;
  for (size_t i = 0; i < count;) {
    for (const size_t end = std::min(count, i + kStepsPerCheckpoint); i < end; ++i) {
      step(i);
    }
    if (count > kPrefetchDistance) {
      checkpoint();
    }
  }
}

void insertion_sort_by_rank(Entries entries) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const SortEntry entry = entries[i];
    size_t place = i;
    for (; place > 0 && entries[place - 1].rank > entry.rank; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = entry;
  }
}

class RowSorter {
 public:
  RowSorter(const RowFormat& format, Entries entries, size_t wanted)
      : format_(format),
        wanted_end_(entries.data() + std::min(wanted, entries.size())),
        scratch_(entries.size_bytes()) {}

  // The rows are equal before byte `offset` of key `key_index`.
  void sort(Entries entries, size_t key_index, size_t offset, int depth) {
    // Limits the recursion, for long texts and many keys.
    constexpr int kMaxDepth = 32;
    if (entries.size() < 2 || entries.data() >= wanted_end_ || key_index == format_.keys().size()) {
      return;
    }
    const SortKey& key = format_.keys()[key_index];
    if (!has_ranks(key) || depth == kMaxDepth) {
      merge_sort(entries, key_index);
      return;
    }
    const auto [nulls, values] = rank_entries(entries, key, offset);
    sort(nulls, key_index + 1, 0, depth + 1);
    radix_sort(values);
    if (!key.has_words() || key_index + 1 < format_.keys().size()) {
      sort_ties(values, key_index, offset, depth + 1);
    }
  }

 private:
  // Sorts each stretch of equal ranks by the next piece.
  void sort_ties(Entries entries, size_t key_index, size_t offset, int depth) {
    const SortKey& key = format_.keys()[key_index];
    const auto ties_with_next = [entries](size_t i) {
      return i + 1 < entries.size() && entries[i + 1].rank == entries[i].rank;
    };
    size_t start = 0;
    for_each_index(entries.size(), [&](size_t i) {
      // Most stretches are too short to fetch their own rows in time.
      if (ties_with_next(i + kPrefetchDistance)) {
        prefetch_ahead(entries, i);
        prefetch_ahead(entries, i + 1);
      }
      if (ties_with_next(i)) {
        return;
      }
      const Entries tied = entries.subspan(start, i + 1 - start);
      start = i + 1;
      if (tied.size() == 1) {
        return;
      }
      if (!key.has_words() && (key.directed(tied[0].rank) & 0xff) == kTextGoesOn) {
        sort(tied, key_index, offset + kTextPieceBytes, depth);
      } else {
        sort(tied, key_index + 1, 0, depth);
      }
    });
  }

  // Moves the NULLs to their end, and ranks the others. Returns the two parts.
  static std::pair<Entries, Entries> rank_entries(Entries entries, const SortKey& key,
                                                  size_t offset) {
    size_t front = 0;
    for_each_index(entries.size(), [&](size_t i) {
      prefetch_ahead(entries, i);
      const KeyValue value = RowFormat::value_of(entries[i].row, key);
      const SortEntry entry{rank_piece(key, value, offset), entries[i].row};
      const size_t place = value.is_null == key.nulls_first() ? front++ : i;
      entries[i] = entries[place];
      entries[place] = entry;
    });
    const Entries first = entries.first(front);
    const Entries last = entries.subspan(front);
    return key.nulls_first() ? std::pair(first, last) : std::pair(last, first);
  }

  // From the highest bit in which the ranks differ.
  void radix_sort(Entries entries) {
    constexpr size_t kMostForInsertion = 32;
    constexpr int kMostDigitBits = 8;
    if (entries.size() <= kMostForInsertion) {
      insertion_sort_by_rank(entries);
      return;
    }
    uint64_t differing = 0;
    for_each_index(entries.size(),
                   [&](size_t i) { differing |= entries[i].rank ^ entries[0].rank; });
    if (differing == 0 || entries.data() >= wanted_end_) {
      return;
    }
    const int shift = std::max(static_cast<int>(std::bit_width(differing)) - kMostDigitBits, 0);
    std::array<size_t, size_t{1} << kMostDigitBits> ends{};
    const auto digit = [&](size_t i) { return (entries[i].rank >> shift) % ends.size(); };
    for_each_index(entries.size(), [&](size_t i) { ++ends[digit(i)]; });
    size_t start = 0;
    for (size_t& count : ends) {
      start += std::exchange(count, start);
    }
    auto* scratch = scratch_.as<SortEntry>();
    for_each_index(entries.size(), [&](size_t i) { scratch[ends[digit(i)]++] = entries[i]; });
    for_each_index(entries.size(), [&](size_t i) { entries[i] = scratch[i]; });
    start = 0;
    for (const size_t end : ends) {
      if (shift > 0 && end - start > 1) {
        radix_sort(entries.subspan(start, end - start));
      }
      start = end;
    }
  }

  // It compares less often than std::sort, and is safe if a C library's collation is no order.
  void merge_sort(Entries entries, size_t key_index) {
    if (entries.size() < 2) {
      return;
    }
    const size_t middle = entries.size() / 2;
    merge_sort(entries.first(middle), key_index);
    merge_sort(entries.subspan(middle), key_index);
    auto* scratch = scratch_.as<SortEntry>();
    for_each_index(middle, [&](size_t i) { scratch[i] = entries[i]; });
    size_t left = 0;
    size_t right = middle;
    for_each_index(entries.size(), [&](size_t i) {
      if (left == middle) {
        return;  // the rest is in place
      }
      prefetch_ahead({scratch, middle}, left);
      prefetch_ahead(entries, right);
      const bool right_first =
          right < entries.size() &&
          format_.compare(entries[right].row, scratch[left].row, key_index) < 0;
      entries[i] = right_first ? entries[right++] : scratch[left++];
    });
  }

  const RowFormat& format_;
  const SortEntry* wanted_end_;
  Buffer scratch_;
};

}  // namespace

void sort_rows(const RowFormat& format, std::span<SortEntry> entries, size_t wanted) {
  if (entries.size() > 1) {
    RowSorter(format, entries, wanted).sort(entries, 0, 0, 0);
  }
}

uint64_t key_prefix(const RowFormat& format, const char* row) {
  if (format.keys().empty() || !has_ranks(format.keys().front())) {
    return 0;
  }
  const SortKey& key = format.keys().front();
  const KeyValue value = RowFormat::value_of(row, key);
  if (value.is_null) {
    return key.nulls_first() ? 0 : std::numeric_limits<uint64_t>::max();
  }
  return rank_piece(key, value, 0);
}

}  // namespace olap
