#include "engine/write/term_lists.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "engine/abi/search.h"
#include "engine/index/term_index.h"
#include "engine/runtime/job.h"
#include "engine/write/string_pool.h"

namespace olap {
namespace {

// Of the values in one request.
constexpr size_t kRequestValues = 512;
constexpr size_t kRequestBytes = size_t{1} << 20;
// The bounds of what the lists may take. The upper keeps the index's offsets within 32 bits.
constexpr int64_t kLeastMemory = int64_t{128} << 20;
constexpr int64_t kMostMemory = int64_t{1} << 30;

// Ascending rows, as steps of 7 bits a byte.
class RowList {
 public:
  // Returns the bytes that it took. A row may repeat the last.
  size_t add(uint32_t row) {
    if (row < next_) {
      return 0;
    }
    const size_t before = steps_.size();
    uint32_t step = row - std::exchange(next_, row + 1);
    for (; step >= kMore; step >>= kBits) {
      steps_.push_back(static_cast<char>(step | kMore));
    }
    steps_.push_back(static_cast<char>(step));
    return steps_.size() - before;
  }

  void take(std::vector<uint32_t>& rows) {
    rows.clear();
    uint32_t row = 0;
    int shift = 0;
    for (const char byte : steps_) {
      row += (byte & (kMore - 1)) << shift;
      shift += kBits;
      if ((byte & kMore) == 0) {
        rows.push_back(row++);
        shift = 0;
      }
    }
    std::string().swap(steps_);
  }

 private:
  static constexpr int kBits = 7;
  static constexpr uint32_t kMore = 1U << kBits;

  std::string steps_;
  uint32_t next_ = 0;
};

class TermLists {
 public:
  TermLists(int column, OlapIndexKind kind, const CodeBook& book, size_t rows)
      : column_(column), kind_(kind), book_(book), entries_(book.max_code + 1) {
    remembers_ = 2 * book.max_code <= rows;
  }
  TermLists(const TermLists&) = delete;
  TermLists& operator=(const TermLists&) = delete;
  ~TermLists() { current_budget()->charge(-charged_); }

  void add_rows(std::span<const uint64_t> codes) {
    const int64_t limit = std::clamp(settings().query_memory, kLeastMemory, kMostMemory);
    uint32_t row = 0;
    while (row < codes.size() && charged_ + static_cast<int64_t>(terms_.memory()) < limit) {
      const uint32_t end = row + learn(codes.subspan(row));
      for (; row < end; ++row) {
        checkpoint();
        const Entry entry = entries_[codes[row]];
        for (const uint32_t term : std::span(entry_terms_).subspan(entry.first, entry.count)) {
          list_bytes_ += lists_[term].add(row);
        }
      }
      charge();
    }
    for (const uint32_t unknown = row < codes.size() ? number("") : 0; row < codes.size(); ++row) {
      lists_[unknown].add(row);
    }
  }

  std::string write() && {
    std::vector<uint32_t> order(terms_.size());
    std::iota(order.begin(), order.end(), 1);
    std::ranges::sort(order, [this](uint32_t left, uint32_t right) {
      checkpoint();
      return terms_[left] < terms_[right];
    });
    TermIndexWriter writer;
    std::vector<uint32_t> rows;
    for (const uint32_t term : order) {
      checkpoint();
      lists_[term].take(rows);
      writer.add(terms_[term], rows);
    }
    return std::move(writer).finish();
  }

 private:
  // A code's terms in `entry_terms_`, which are known in the round that it names.
  struct Entry {
    uint32_t round = 0;
    uint32_t first = 0;
    uint32_t count = 0;
  };

  uint32_t number(std::string_view term) {
    const uint32_t found = terms_.intern(term);
    lists_.resize(terms_.size() + 1);
    return found;
  }

  void charge() {
    const auto bytes = static_cast<int64_t>(list_bytes_ + (lists_.size() * sizeof(RowList)) +
                                            (entry_terms_.size() * sizeof(uint32_t)));
    current_budget()->charge(bytes - std::exchange(charged_, bytes));
  }

  // Finds the terms of some of the first codes, and returns how many.
  uint32_t learn(std::span<const uint64_t> codes) {
    if (!remembers_) {
      ++round_;
      entry_terms_.clear();
    }
    std::vector<uint64_t> asked;
    std::vector<OlapValue> values;
    uint32_t count = 0;
    for (size_t bytes = 0; count < std::min(codes.size(), kRequestValues) && bytes < kRequestBytes;
         ++count) {
      const uint64_t code = codes[count];
      bytes += book_.bytes(code).size();
      if (std::exchange(entries_[code].round, round_) != round_) {
        asked.push_back(code);
        values.push_back(code == kNullCode ? OlapValue{} : bytes_value(book_.bytes(code)));
      }
    }
    if (!asked.empty()) {
      ask_for_terms(asked, values);
    }
    return count;
  }

  void ask_for_terms(std::span<const uint64_t> codes, std::span<const OlapValue> values) {
    OlapExtractTerms request{column_, kind_, values.data(), values.size(), nullptr, nullptr};
    std::vector<size_t> ends;
    std::vector<std::string_view> terms;
    Arena text;
    ask(OLAP_REQUEST_TERMS, &request, [&] {
      ends.assign(request.ends, request.ends + values.size());
      for (const OlapBytes term : std::span(request.terms, ends.back())) {
        terms.push_back(text.copy({term.data, term.size}));
      }
    });
    size_t next = 0;
    for (size_t value = 0; value < codes.size(); ++value) {
      Entry& entry = entries_[codes[value]];
      entry.first = entry_terms_.size();
      entry.count = ends[value] - next;
      for (; next < ends[value]; ++next) {
        entry_terms_.push_back(number(terms[next]));
      }
    }
  }

  int column_;
  OlapIndexKind kind_;
  const CodeBook& book_;
  StringPool terms_;
  std::vector<RowList> lists_;  // by the terms' numbers
  std::vector<Entry> entries_;  // by code
  std::vector<uint32_t> entry_terms_;
  bool remembers_;  // values repeat, so there is only one round
  uint32_t round_ = 1;
  size_t list_bytes_ = 0;
  int64_t charged_ = 0;
};

}  // namespace

std::string build_term_index(int column, OlapIndexKind kind, std::span<const uint64_t> codes,
                             const CodeBook& book) {
  TermLists lists(column, kind, book, codes.size());
  lists.add_rows(codes);
  return std::move(lists).write();
}

}  // namespace olap
