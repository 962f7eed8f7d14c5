#include "engine/scan/row_filter.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "engine/runtime/job.h"
#include "engine/scan/column_reader.h"

namespace olap {
namespace {

// Keeps the ranks of filters finite.
constexpr double kLeastShare = 1e-9;

// `decisive` is the verdict of one filter that is also that of all together.
Verdict judge_each(std::span<const RowFilterPtr> filters, uint32_t page, Verdict decisive) {
  Verdict verdict = decisive == Verdict::kNone ? Verdict::kAll : Verdict::kNone;
  for (const RowFilterPtr& filter : filters) {
    const Verdict own = filter->judge(page);
    if (own == decisive) {
      return own;
    }
    verdict = either(verdict, own);
  }
  return verdict;
}

// Puts first the filters that decide the most rows for their cost, and adds up the estimates.
// Returns the share of the rows that none decides.
template <typename Decided>
double order_filters(std::vector<RowFilterPtr>& filters, double& cost, const Decided& decided) {
  std::ranges::sort(filters, {}, [&](const RowFilterPtr& filter) {
    return filter->estimate().cost / std::max(decided(filter->estimate()), kLeastShare);
  });
  double undecided = 1;
  for (const RowFilterPtr& filter : filters) {
    cost += std::min(filter->estimate().cost, undecided * kFetchCost);
    undecided *= 1 - decided(filter->estimate());
  }
  return undecided;
}

class AllOf final : public RowFilter {
 public:
  explicit AllOf(std::vector<RowFilterPtr> filters) : filters_(std::move(filters)) {
    estimate_.selectivity = order_filters(
        filters_, estimate_.cost, [](const FilterEstimate& own) { return 1 - own.selectivity; });
    for (const RowFilterPtr& filter : filters_) {
      const std::optional<double> listed = filter->estimate().listed;
      if (listed && (!estimate_.listed || *listed < *estimate_.listed)) {
        estimate_.listed = listed;
        lister_ = filter.get();
      }
    }
  }

  [[nodiscard]] Verdict judge(uint32_t page) const override {
    return judge_each(filters_, page, Verdict::kNone);
  }

  void narrow(const Window& window, RowMask mask, ScanCounters& counters) const override {
    for (size_t i = 0; i < filters_.size() && !is_clear(mask); ++i) {
      filters_[i]->narrow(window, mask, counters);
    }
  }

  void collect(RowRange rows, std::vector<uint32_t>& out, ScanCounters& counters) const override {
    const size_t start = out.size();
    lister_->collect(rows, out, counters);
    for (const RowFilterPtr& filter : filters_) {
      if (filter.get() != lister_) {
        filter->narrow_list(out, start, counters);
      }
    }
  }

 private:
  std::vector<RowFilterPtr> filters_;
  const RowFilter* lister_ = nullptr;
};

class AnyOf final : public RowFilter {
 public:
  explicit AnyOf(std::vector<RowFilterPtr> filters) : filters_(std::move(filters)) {
    estimate_.selectivity = 1 - order_filters(filters_, estimate_.cost,
                                              [](const auto& own) { return own.selectivity; });
    estimate_.listed = 0;
    for (const RowFilterPtr& filter : filters_) {
      const std::optional<double> listed = filter->estimate().listed;
      estimate_.listed =
          listed && estimate_.listed ? std::optional(*listed + *estimate_.listed) : std::nullopt;
    }
  }

  [[nodiscard]] Verdict judge(uint32_t page) const override {
    return judge_each(filters_, page, Verdict::kAll);
  }

  void narrow(const Window& window, RowMask mask, ScanCounters& counters) const override {
    MaskBuffer failed_buffer;
    MaskBuffer passed_buffer;
    const RowMask failed = failed_buffer.copy_of(mask);
    for (size_t i = 0; i < filters_.size() && !is_clear(failed); ++i) {
      const RowMask passed = passed_buffer.copy_of(failed);
      filters_[i]->narrow(window, passed, counters);
      std::ranges::transform(failed, passed, failed.begin(), std::bit_xor());
    }
    std::ranges::transform(mask, failed, mask.begin(), std::bit_xor());
  }

  void collect(RowRange rows, std::vector<uint32_t>& out, ScanCounters& counters) const override {
    const size_t start = out.size();
    for (const RowFilterPtr& filter : filters_) {
      filter->collect(rows, out, counters);
      if (out.size() - start > rows.size()) {
        sort_rows(out, start, rows);
      }
    }
    sort_rows(out, start, rows);
  }

 private:
  std::vector<RowFilterPtr> filters_;
};

class InRanges final : public RowFilter {
 public:
  InRanges(RowRanges ranges, uint32_t row_count)
      : ranges_(std::move(ranges)), row_count_(row_count) {
    constexpr double kMarkCost = 0.005;
    const double share = static_cast<double>(count_rows(ranges_)) / row_count;
    estimate_ = {share, kMarkCost, share};
  }

  [[nodiscard]] Verdict judge(uint32_t page) const override {
    const RowRange rows = rows_of_page(page, row_count_);
    const std::span<const RowRange> ranges = touching(ranges_, rows);
    if (ranges.empty()) {
      return Verdict::kNone;
    }
    return ranges.front().clip(rows) == rows ? Verdict::kAll : Verdict::kSome;
  }

  void narrow(const Window& window, RowMask mask, ScanCounters& /*counters*/) const override {
    MaskBuffer buffer;
    const RowMask inside = buffer.cleared(mask.size());
    if (window.list == nullptr) {
      mark_ranges(ranges_, window, inside.data());
    } else {
      const std::span list(window.list, window.size);
      const auto position_of = [list](uint32_t row) {
        return static_cast<uint32_t>(std::ranges::lower_bound(list, row) - list.begin());
      };
      for (const RowRange& range : touching(ranges_, {list.front(), list.back() + 1})) {
        set_bits(inside.data(), position_of(range.begin), position_of(range.end));
      }
    }
    std::ranges::transform(mask, inside, mask.begin(), std::bit_and());
  }

  void collect(RowRange rows, std::vector<uint32_t>& out,
               ScanCounters& /*counters*/) const override {
    for (const RowRange& range : touching(ranges_, rows)) {
      const RowRange part = range.clip(rows);
      out.resize(out.size() + part.size());
      std::iota(out.end() - part.size(), out.end(), part.begin);
    }
  }

 private:
  RowRanges ranges_;
  uint32_t row_count_;
};

}  // namespace

RowMask MaskBuffer::cleared(size_t size) {
  std::fill_n(words.begin(), size, 0);
  return {words.data(), size};
}

RowMask MaskBuffer::filled(uint32_t rows) {
  const RowMask mask = cleared(mask_words(rows));
  set_bits(mask.data(), 0, rows);
  return mask;
}

RowMask MaskBuffer::copy_of(ConstRowMask mask) {
  std::ranges::copy(mask, words.begin());
  return {words.data(), mask.size()};
}

void RowFilter::narrow_list(std::vector<uint32_t>& rows, size_t start,
                            ScanCounters& counters) const {
  const size_t end = rows.size();
  if (start == end) {
    return;
  }
  rows.resize(end + kWordRows);
  size_t kept = start;
  for (size_t first = start; first < end; first += kChunkRows) {
    checkpoint();
    const auto size = static_cast<uint32_t>(std::min<size_t>(kChunkRows, end - first));
    MaskBuffer buffer;
    const RowMask mask = buffer.filled(size);
    narrow({0, size, &rows[first]}, mask, counters);
    std::array<uint32_t, kChunkRows + kMaskSlack> passed;
    const uint32_t count = compress(&rows[first], mask, passed.data());
    std::copy_n(passed.begin(), count, &rows[kept]);
    kept += count;
  }
  rows.resize(kept);
}

RowFilterPtr all_of(std::vector<RowFilterPtr> filters) {
  return filters.size() == 1 ? std::move(filters.front())
                             : std::make_unique<AllOf>(std::move(filters));
}

RowFilterPtr any_of(std::vector<RowFilterPtr> filters) {
  return filters.size() == 1 ? std::move(filters.front())
                             : std::make_unique<AnyOf>(std::move(filters));
}

RowFilterPtr in_ranges(RowRanges ranges, uint32_t row_count) {
  return std::make_unique<InRanges>(std::move(ranges), row_count);
}

void keep_members(RowMask mask, ConstRowMask members, bool negated) {
  const uint64_t flip = negated ? ~uint64_t{0} : 0;
  std::ranges::transform(mask, members, mask.begin(),
                         [flip](uint64_t live, uint64_t found) { return live & (found ^ flip); });
}

double posting_marking_cost(uint32_t postings, double share) {
  constexpr double kMarkCost = 0.6;     // of setting the bit of a row in an array
  constexpr double kBitmapCost = 0.01;  // of a bitmap, for each row that it spans
  // A container with a greater share of its rows is a bitmap.
  constexpr double kBitmapShare = 1.0 / 16;
  return (postings * kSeekCost / kPageRows) +
         (share > postings * kBitmapShare ? postings * kBitmapCost : share * kMarkCost);
}

void mark_ranges(std::span<const RowRange> ranges, const Window& window, uint64_t* mask) {
  for (const RowRange& range : touching(ranges, window.rows())) {
    const RowRange part = range.clip(window.rows());
    set_bits(mask, part.begin - window.first, part.end - window.first);
  }
}

void sort_rows(std::vector<uint32_t>& rows, size_t start, RowRange bounds) {
  // Sorting a row takes as long as clearing and listing this many words.
  constexpr size_t kWordsPerRow = 32;
  const std::span unsorted = std::span(rows).subspan(start);
  if (unsorted.size() * kWordsPerRow < mask_words(bounds.size())) {
    std::ranges::sort(unsorted);
    rows.resize(start + (std::unique(unsorted.begin(), unsorted.end()) - unsorted.begin()));
    return;
  }
  std::vector<uint64_t> mask(mask_words(bounds.size()));
  for (const uint32_t row : unsorted) {
    set_bit(mask.data(), row - bounds.begin);
  }
  rows.resize(rows.size() + kMaskSlack);
  rows.resize(start + list_bits(mask, bounds.begin, &rows[start]));
}

}  // namespace olap
