#include "engine/scan/selection.h"

#include <algorithm>
#include <span>
#include <utility>

#include "engine/index/bloom.h"
#include "engine/index/sorted.h"
#include "engine/runtime/job.h"
#include "engine/scan/posting_filter.h"
#include "engine/scan/term_filter.h"

namespace olap {
namespace {

using Kind = Predicate::Kind;

// Once other indexes have left no more rows than this, scanning them beats reading another.
constexpr uint32_t kFewRows = 2048;
// Of a binary search for a range of codes, and of starting a scan, in nanoseconds.
constexpr double kSearchCost = 150;
constexpr double kStartCost = 1000;
// With fewer rows, a sample would cost more than the best order of filters saves.
constexpr uint32_t kMinSampledRows = 16384;

// A column's set in a segment's codes, if the verdict is kSome.
struct Leaf {
  Verdict verdict = Verdict::kSome;
  int column = -1;
  uint32_t indexes = 0;
  ColumnReader reader;
  CodeSet codes;
};

class Selector {
 public:
  Selector(const Segment& segment, bool use_indexes, ScanCounters& counters)
      : segment_(segment),
        summary_(segment.summary()),
        use_indexes_(use_indexes),
        counters_(counters) {}

  RowSelection select(const Predicate& predicate) && {
    std::optional<RowRanges> zones = use_indexes_ ? probe_blooms(predicate) : std::nullopt;
    selection_.ranges = zones ? std::move(*zones) : RowRanges{all_rows()};
    if (selection_.ranges.empty()) {
      selection_.pruned = OLAP_PRUNED_BY_BLOOM;
    } else if (!bind_root(predicate.kind == Kind::kAnd ? std::span(predicate.children)
                                                       : std::span(&predicate, 1))) {
      selection_.pruned = OLAP_PRUNED_BY_DICTIONARY;
    }
    return std::move(selection_);
  }

 private:
  [[nodiscard]] RowRange all_rows() const { return {0, summary_.row_count()}; }

  // The zones outside which no row passes, if bloom filters tell. It reads no column.
  std::optional<RowRanges> probe_blooms(const Predicate& predicate) {
    if (predicate.kind == Kind::kColumn) {
      return probe_bloom(predicate);
    }
    const bool is_union = predicate.kind == Kind::kOr;
    std::optional<RowRanges> zones;
    for (const Predicate& child : predicate.children) {
      std::optional<RowRanges> own = probe_blooms(child);
      if (!own && is_union) {
        return std::nullopt;
      }
      if (!zones) {
        zones = std::move(own);
      } else if (is_union) {
        zones->insert(zones->end(), own->begin(), own->end());
        coalesce(*zones);
      } else if (own) {
        zones = intersect(*zones, *own);
      }
    }
    return zones;
  }

  std::optional<RowRanges> probe_bloom(const Predicate& predicate) {
    checkpoint();
    const ColumnSummary column = summary_.column(predicate.column);
    if ((column.indexes & OLAP_INDEX_BLOOM) == 0) {
      return std::nullopt;
    }
    const std::optional<std::vector<uint64_t>> hashes = predicate.values.to_hashes(column);
    if (!hashes) {
      return std::nullopt;
    }
    counters_.note(OLAP_INDEX_BLOOM, predicate.column);
    const Part part = segment_.part(PartKind::kBloomFilter, column.id);
    return read_index(summary_, predicate.column, [&] {
      const Bloom bloom(part.bytes, summary_.row_count());
      uint64_t zones = 0;
      for (const uint64_t hash : *hashes) {
        zones |= bloom.probe(hash);
      }
      return bloom.rows_of(zones);
    });
  }

  // Binds what must all hold. False if a dictionary or an index lacks the values asked for.
  bool bind_root(std::span<const Predicate> conjuncts) {
    std::vector<Leaf> leaves;
    for (; !conjuncts.empty() && conjuncts.front().kind == Kind::kColumn;
         conjuncts = conjuncts.subspan(1)) {
      Leaf leaf = find_codes(conjuncts.front());
      if (leaf.verdict == Verdict::kNone) {
        return false;
      }
      if (leaf.verdict == Verdict::kSome && !(leaf.reader->sorted() && search(leaf))) {
        leaves.push_back(std::move(leaf));
      }
      if (selection_.ranges.empty()) {
        return true;
      }
    }
    search_later_keys(leaves);
    coalesce(selection_.ranges);

    std::vector<RowFilterPtr> filters;
    const auto add = [&filters](BoundFilter bound) {
      if (bound.filter != nullptr) {
        filters.push_back(std::move(bound.filter));
      }
      return bound.verdict != Verdict::kNone;
    };
    const bool possible =
        std::ranges::all_of(leaves, [&](Leaf& leaf) { return add(bind_leaf(std::move(leaf))); }) &&
        std::ranges::all_of(conjuncts, [&](const Predicate& other) { return add(bind(other)); });
    if (possible && !filters.empty()) {
      selection_.filter = all_of(std::move(filters));
    }
    return possible;
  }

  Leaf find_codes(const Predicate& predicate) {
    checkpoint();
    const ColumnSummary column = summary_.column(predicate.column);
    Leaf leaf;
    leaf.verdict = predicate.values.judge(column, summary_.row_count());
    if (leaf.verdict != Verdict::kSome) {
      return leaf;
    }
    leaf.column = predicate.column;
    leaf.indexes = column.indexes;
    leaf.reader = ColumnReader(segment_, predicate.column);
    const CodeBook& book = leaf.reader->book();
    if (std::optional<CodeSet> codes = predicate.values.to_codes(book)) {
      leaf.verdict = codes->judge({column.null_count > 0 ? kNullCode : 1, book.max_code});
      leaf.codes = std::move(*codes);
    } else {
      leaf.verdict = Verdict::kAll;
      selection_.unchecked_columns.push_back(predicate.column);
    }
    return leaf;
  }

  [[nodiscard]] static double cost_of_scanning(const Leaf& leaf, uint32_t rows) {
    return kStartCost +
           (rows * (CodeFilter::scan_cost(leaf.reader) + CodeMatcher::cost(leaf.codes)));
  }

  // The leaf's rows in runs where its column is in order, unless scanning is cheaper.
  std::optional<RowRanges> search_runs(const Leaf& leaf, std::span<const RowRange> runs) {
    const auto searches = static_cast<double>(leaf.codes.ranges().size() * runs.size());
    if (!use_indexes_ || searches * kSearchCost > cost_of_scanning(leaf, count_rows(runs))) {
      return std::nullopt;
    }
    counters_.note(kSortedIndex, leaf.column);
    return find_sorted(*leaf.reader, leaf.codes, runs);
  }

  // Narrows the selection's ranges, in each of which the leaf's column is in order.
  bool search(const Leaf& leaf) {
    std::optional<RowRanges> found = search_runs(leaf, selection_.ranges);
    if (found) {
      selection_.ranges = std::move(*found);
    }
    return found.has_value();
  }

  [[nodiscard]] int column_of_key(int key) const {
    const std::span columns(summary_.table().columns, summary_.table().column_count);
    const auto found = std::ranges::find(columns, summary_.sort_column_id(key), &OlapColumn::id);
    return found == columns.end() ? -1 : static_cast<int>(found - columns.begin());
  }

  // A sort key is in order wherever the keys before it are constant. Removes the leaves it serves.
  void search_later_keys(std::vector<Leaf>& leaves) {
    const auto leaf_of_key = [&](int key) {
      return std::ranges::find(leaves, column_of_key(key), &Leaf::column);
    };
    int last_key = use_indexes_ && !leaves.empty() ? summary_.sort_count() - 1 : 0;
    while (last_key > 0 && leaf_of_key(last_key) == leaves.end()) {
      --last_key;
    }
    for (int key = 1; key <= last_key; ++key) {
      const int before = column_of_key(key - 1);
      if (before < 0 || !split_runs(*segment_.column(before), selection_.ranges)) {
        return;
      }
      if (const auto leaf = leaf_of_key(key); leaf != leaves.end() && search(*leaf)) {
        leaves.erase(leaf);
      }
    }
  }

  BoundFilter bind(const Predicate& predicate) {
    if (predicate.kind == Kind::kColumn) {
      return bind_leaf(find_codes(predicate));
    }
    if (predicate.kind == Kind::kSearch) {
      return bind_terms(*predicate.search);
    }
    return bind_each(predicate.children, predicate.kind == Kind::kAnd,
                     [this](const Predicate& child) { return bind(child); });
  }

  BoundFilter bind_terms(const OlapSearch& search) {
    std::optional<BoundSearch> found = bind_search(segment_, search);
    if (!found || !found->checked) {
      selection_.unchecked_columns.push_back(search.column);
    }
    if (!found) {
      return {Verdict::kAll, nullptr};
    }
    counters_.note(search.index, search.column);
    return std::move(found->bound);
  }

  // The cheapest stored index for the leaf, if it beats scanning.
  [[nodiscard]] std::optional<IndexLookup> look_up(const Leaf& leaf, uint32_t rows) const {
    std::optional<IndexLookup> best;
    if (!use_indexes_ || (rows <= kFewRows && rows < summary_.row_count())) {
      return best;
    }
    double least_cost = cost_of_scanning(leaf, rows);
    for (const OlapIndexKind kind : {OLAP_INDEX_INVERTED, OLAP_INDEX_RANGE}) {
      // Nothing beats a single posting.
      if ((leaf.indexes & kind) != 0 && !(best && best->choice.bins <= 1)) {
        IndexLookup lookup(segment_, leaf.column, kind, leaf.codes, leaf.reader->book().max_code);
        if (lookup.cost() * rows < least_cost) {
          least_cost = lookup.cost() * rows;
          best = std::move(lookup);
        }
      }
    }
    return best;
  }

  BoundFilter bind_leaf(Leaf leaf) {
    if (leaf.verdict != Verdict::kSome) {
      return {leaf.verdict, nullptr};
    }
    if (leaf.reader->sorted()) {
      if (std::optional<RowRanges> found = search_runs(leaf, selection_.ranges)) {
        coalesce(*found);
        return {Verdict::kSome, in_ranges(std::move(*found), summary_.row_count())};
      }
    }
    const uint32_t rows = count_rows(selection_.ranges);
    if (std::optional<IndexLookup> lookup = look_up(leaf, rows)) {
      counters_.note(lookup->kind, leaf.column);
      if (lookup->verdict() != Verdict::kSome) {
        return {lookup->verdict(), nullptr};
      }
      return {Verdict::kSome,
              std::make_unique<PostingFilter>(std::move(leaf.reader), std::move(leaf.codes),
                                              std::move(*lookup))};
    }
    auto filter = std::make_unique<CodeFilter>(std::move(leaf.reader), std::move(leaf.codes));
    if (rows >= kMinSampledRows) {
      filter->sample(selection_.ranges);
    }
    return {Verdict::kSome, std::move(filter)};
  }

  const Segment& segment_;
  const Summary& summary_;
  bool use_indexes_;
  ScanCounters& counters_;
  RowSelection selection_;
};

}  // namespace

RowSelection select_rows(const Segment& segment, const Predicate& predicate, bool use_indexes,
                         ScanCounters& counters) {
  return Selector(segment, use_indexes, counters).select(predicate);
}

}  // namespace olap
