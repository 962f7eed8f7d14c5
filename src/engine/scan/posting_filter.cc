#include "engine/scan/posting_filter.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr double kListCost = 4;  // of collecting and sorting a row
// With more postings than this, fetching a row's code beats looking for it in each.
constexpr uint32_t kMaxProbedBins = 2;

}  // namespace

IndexLookup::IndexLookup(const Segment& segment, int column, OlapIndexKind kind,
                         const CodeSet& codes, uint64_t max_code)
    : summary(&segment.summary()),
      column(column),
      kind(kind),
      part(segment.part(part_kind_of(kind), summary->table().columns[column].id)) {
  read_index(*summary, column, [&] {
    index = PostingIndex(part.bytes, summary->row_count());
    choice = index.choose(codes);
    if (choice.bins > 1 && choice.rows > summary->row_count() / 2) {
      const double own_cost = marking_cost();
      BinChoice own = std::exchange(choice, index.choose(codes.complement(max_code)));
      negated = marking_cost() < own_cost;
      if (!negated) {
        choice = std::move(own);
      }
    }
  });
}

Verdict IndexLookup::verdict() const {
  if (choice.boundary_rows > 0 || (choice.rows > 0 && choice.rows < summary->row_count())) {
    return Verdict::kSome;
  }
  return (choice.rows == 0) == negated ? Verdict::kAll : Verdict::kNone;
}

double IndexLookup::marking_cost() const {
  const double rows = summary->row_count();
  return posting_marking_cost(choice.bins, choice.rows / rows) +
         (choice.boundary_rows * kFetchCost / rows);
}

double IndexLookup::cost() const {
  if (negated || choice.rows > summary->row_count() * kMaxListedShare) {
    return marking_cost();
  }
  const double seeks = choice.bins * (1 + (choice.rows / kListedRowsPerMorsel));
  const double listing =
      (seeks * kSeekCost) + (choice.rows * kListCost) + (choice.boundary_rows * kFetchCost);
  return std::min(marking_cost(), listing / summary->row_count());
}

PostingFilter::PostingFilter(ColumnReader column, CodeSet codes, IndexLookup lookup)
    : CodeFilter(std::move(column), std::move(codes)), lookup_(std::move(lookup)) {
  const BinChoice& choice = lookup_.choice;
  const double share = (choice.rows - (choice.boundary_rows / 2.0)) / row_count();
  estimate_.selectivity = lookup_.negated ? 1 - share : share;
  estimate_.cost = std::min(estimate_.cost, lookup_.marking_cost());
  if (!lookup_.negated) {
    estimate_.listed = static_cast<double>(choice.rows) / row_count();
  }
}

template <typename Visit>
void PostingFilter::for_each_posting(bool boundary, const Visit& visit) const {
  read_index(*lookup_.summary, lookup_.column, [&] {
    for (const BinRun& run : lookup_.choice.runs) {
      for (uint32_t bin = run.begin; run.boundary == boundary && bin < run.end; ++bin) {
        checkpoint();
        visit(lookup_.index.posting(bin));
      }
    }
  });
}

void PostingFilter::narrow_run(const Window& window, RowMask mask, uint32_t live,
                               ScanCounters& counters) const {
  if (cost_of_reading(window.size, live) < window.size * lookup_.marking_cost()) {
    read_run(window, mask, live, counters);
    return;
  }
  const auto mark = [&](bool boundary, MaskBuffer& buffer) {
    const RowMask marked = buffer.cleared(mask.size());
    for_each_posting(boundary, [&](const Posting& bin) { bin.mark(window.rows(), marked.data()); });
    return marked;
  };
  MaskBuffer whole_buffer;
  const RowMask whole = mark(false, whole_buffer);
  if (lookup_.choice.boundary_rows == 0) {
    keep_members(mask, whole, lookup_.negated);
    return;
  }
  MaskBuffer boundary_buffer;
  const RowMask boundary = mark(true, boundary_buffer);
  std::ranges::transform(boundary, mask, boundary.begin(), std::bit_and());
  std::ranges::transform(mask, boundary, mask.begin(), std::bit_xor());
  keep_members(mask, whole, lookup_.negated);
  read_run(window, boundary, count_bits(boundary), counters);
  std::ranges::transform(mask, boundary, mask.begin(), std::bit_or());
}

void PostingFilter::narrow_rows(std::span<const uint32_t> rows, RowMask mask,
                                ScanCounters& counters) const {
  if (lookup_.choice.bins > kMaxProbedBins || lookup_.choice.boundary_rows > 0) {
    read_rows(rows, mask, counters);
    return;
  }
  MaskBuffer buffer;
  const RowMask found = buffer.cleared(mask.size());
  for_each_posting(false, [&](const Posting& bin) { bin.probe(rows, found.data()); });
  keep_members(mask, found, lookup_.negated);
}

void PostingFilter::collect(RowRange rows, std::vector<uint32_t>& out,
                            ScanCounters& counters) const {
  const size_t start = out.size();
  const auto collect_bin = [&](const Posting& bin) {
    bin.collect(rows, out);
    require_intact(out.size() - start <= rows.size(), "an index has a row twice");
  };
  for_each_posting(true, [&](const Posting& bin) {
    const size_t unchecked = out.size();
    collect_bin(bin);
    narrow_list(out, unchecked, counters);
  });
  for_each_posting(false, collect_bin);
  if (lookup_.choice.bins > 1) {
    sort_rows(out, start, rows);
  }
}

std::optional<uint32_t> PostingFilter::count(RowRange rows) const {
  if (lookup_.choice.boundary_rows > 0) {
    return std::nullopt;
  }
  uint32_t left = rows.size();
  for_each_posting(false, [&](const Posting& bin) {
    const uint32_t found = bin.count(rows);
    require_intact(found <= left, "an index has too many rows");
    left -= found;
  });
  return lookup_.negated ? left : rows.size() - left;
}

}  // namespace olap
