#include "engine/scan/top_bound.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace olap {
namespace {

constexpr Int128 kAboveAll = Int128{1} << 126;

template <typename Item>
using Ranked = std::vector<std::pair<Int128, Item>>;

template <typename Item>
void sort_best_first(Ranked<Item>& ranked) {
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Int128, Item>::first);
}

}  // namespace

TopBound::Level TopBound::level() const {
  return {threshold_->word.load(std::memory_order_relaxed),
          threshold_->nulls_needed.load(std::memory_order_relaxed)};
}

ValueSet TopBound::needed(Level level) const {
  return ValueSet::from_word(shape_, level.word, threshold_->descending, level.nulls_needed);
}

bool TopBound::excludes(const Summary& summary) const {
  return needed(level()).judge(summary.column(column_), summary.row_count()) == Verdict::kNone;
}

std::unique_ptr<CodeFilter> TopBound::filter(const Segment& segment, Level level) const {
  ColumnReader reader(segment, column_);
  std::optional<CodeSet> codes = needed(level).to_codes(reader->book());
  return codes ? std::make_unique<CodeFilter>(std::move(reader), std::move(*codes)) : nullptr;
}

// Greater for rows that have an earlier place in the result.
Int128 TopBound::promise(Int128 min, Int128 max, bool has_nulls, bool has_values) const {
  if (has_nulls && threshold_->nulls_first) {
    return kAboveAll;
  }
  if (!has_values) {
    return -kAboveAll;
  }
  return threshold_->descending ? max : -min;
}

void TopBound::order_segments(const OlapTable& table,
                              std::vector<const OlapSegment*>& segments) const {
  Ranked<const OlapSegment*> ranked;
  ranked.reserve(segments.size());
  for (const OlapSegment* segment : segments) {
    const Shape shape = Summary(table, *segment).column(column_).shape;
    ranked.emplace_back(
        promise(order_number(shape, shape.range.min), order_number(shape, shape.range.max),
                shape.nullable, !shape.range.empty()),
        segment);
  }
  sort_best_first(ranked);
  std::ranges::transform(ranked, segments.begin(), [](const auto& item) { return item.second; });
}

RowRanges TopBound::order_pages(const Segment& segment, std::span<const RowRange> ranges) const {
  const ColumnReader reader(segment, column_);
  Ranked<RowRange> ranked;
  for (uint32_t page = 0; page < reader->pages().size(); ++page) {
    const RowRange rows = rows_of_page(page, segment.row_count());
    const PageStats& stats = reader->pages()[page];
    if (!touching(ranges, rows).empty()) {
      ranked.emplace_back(promise(stats.min_code, stats.max_code, stats.null_count > 0,
                                  stats.null_count < rows.size()),
                          rows);
    }
  }
  sort_best_first(ranked);

  RowRanges order;
  const RowRange best = ranked.front().second;
  for (uint32_t first = best.begin; first < best.end; first += kChunkRows) {
    order.push_back(best.clip({first, first + kChunkRows}));
  }
  // Values such as times mostly rise with the rows, even where they are not quite in order.
  if ((reader->code_at(best.begin) < reader->code_at(best.end - 1)) == threshold_->descending) {
    std::ranges::reverse(order);
  }
  for (size_t i = 1; i < ranked.size(); ++i) {
    order.push_back(ranked[i].second);
  }
  return order;
}

bool TopBound::beats(const Summary& one, const Summary& other) const {
  const Shape high = (threshold_->descending ? one : other).column(column_).shape;
  const Shape low = (threshold_->descending ? other : one).column(column_).shape;
  return order_number(high, high.range.min) > order_number(low, low.range.max);
}

}  // namespace olap
