#include "engine/scan/term_filter.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "engine/index/term_index.h"
#include "engine/runtime/job.h"
#include "engine/scan/column_reader.h"

namespace olap {
namespace {

// Passes the rows of one posting, or all the others.
class TermFilter final : public RowFilter {
 public:
  TermFilter(const Summary& summary, int column, std::shared_ptr<const void> owner, Posting posting,
             uint32_t rows, bool negated)
      : summary_(summary),
        column_(column),
        owner_(std::move(owner)),
        posting_(posting),
        negated_(negated) {
    const double share = static_cast<double>(rows) / summary.row_count();
    estimate_ = {negated ? 1 - share : share, posting_marking_cost(1, share),
                 negated ? std::nullopt : std::optional(share)};
  }

  [[nodiscard]] Verdict judge(uint32_t /*page*/) const override { return Verdict::kSome; }

  void narrow(const Window& window, RowMask mask, ScanCounters& /*counters*/) const override {
    MaskBuffer buffer;
    const RowMask found = buffer.cleared(mask.size());
    read_index(summary_, column_, [&] {
      if (window.list != nullptr) {
        posting_.probe({window.list, window.size}, found.data());
      } else {
        posting_.mark(window.rows(), found.data());
      }
    });
    keep_members(mask, found, negated_);
  }

  void collect(RowRange rows, std::vector<uint32_t>& out,
               ScanCounters& /*counters*/) const override {
    read_index(summary_, column_, [&] { posting_.collect(rows, out); });
  }

  [[nodiscard]] std::optional<uint32_t> count(RowRange rows) const override {
    return read_index(summary_, column_, [&] {
      const uint32_t found = posting_.count(rows);
      require_intact(found <= rows.size(), "an index has too many rows");
      return negated_ ? rows.size() - found : found;
    });
  }

 private:
  const Summary& summary_;
  int column_;
  std::shared_ptr<const void> owner_;
  Posting posting_;
  bool negated_;
};

class Binder {
 public:
  Binder(const Summary& summary, int column, Part part)
      : summary_(summary),
        column_(column),
        part_(std::move(part)),
        index_(part_.bytes, summary.row_count()) {}

  [[nodiscard]] BoundSearch bind(std::span<const OlapTermClause> clauses) const {
    BoundFilter listed = bind_each(clauses, true, [this](const OlapTermClause& clause) {
      return bind_terms(find_terms(clause), clause.negated);
    });
    if (index_.size() == 0 || !index_.term(0).empty()) {
      return {std::move(listed), true};
    }
    std::array<BoundFilter, 2> both{std::move(listed), bind_terms({0}, false)};
    return {bind_each(both, false, [](BoundFilter& own) { return std::move(own); }), false};
  }

 private:
  // Up to this many postings are read in place. More are united first.
  static constexpr size_t kMaxReadInPlace = 8;

  [[nodiscard]] std::vector<uint32_t> find_terms(const OlapTermClause& clause) const {
    RowRanges runs;  // of the terms' numbers
    for (const auto& [first, end] : std::span(clause.ranges, clause.range_count)) {
      checkpoint();
      const RowRange run{index_.lower_bound({first.data, first.size}),
                         index_.lower_bound({end.data, end.size})};
      if (!run.empty()) {
        runs.push_back(run);
      }
    }
    coalesce(runs);
    std::vector<uint32_t> terms;
    for (const RowRange run : runs) {
      terms.resize(terms.size() + run.size());
      std::iota(terms.end() - run.size(), terms.end(), run.begin);
    }
    return terms;
  }

  [[nodiscard]] BoundFilter bind_terms(const std::vector<uint32_t>& terms, bool negated) const {
    if (terms.size() > kMaxReadInPlace) {
      return bind_union(terms, negated);
    }
    return bind_each(terms, negated, [&](uint32_t term) {
      return bind_posting(part_.owner, index_.posting(term), index_.rows_of(term), negated);
    });
  }

  [[nodiscard]] BoundFilter bind_union(std::span<const uint32_t> terms, bool negated) const {
    const RowRange all{0, summary_.row_count()};
    std::vector<uint32_t> rows;
    for (const uint32_t term : terms) {
      checkpoint();
      index_.posting(term).collect(all, rows);
      if (rows.size() > 2 * size_t{all.size()}) {
        sort_rows(rows, 0, all);
      }
    }
    require_intact(!rows.empty(), "a term has no rows");
    sort_rows(rows, 0, all);
    auto bytes = std::make_shared<std::string>();
    write_posting(rows, *bytes);
    const auto count = static_cast<uint32_t>(rows.size());
    const size_t size = bytes->size();
    bytes->resize(size + kSimdPadding);
    return bind_posting(bytes, {{bytes->data(), size}, count}, count, negated);
  }

  [[nodiscard]] BoundFilter bind_posting(std::shared_ptr<const void> owner, Posting posting,
                                         uint32_t rows, bool negated) const {
    if (rows == summary_.row_count()) {
      return {negated ? Verdict::kNone : Verdict::kAll, nullptr};
    }
    return {Verdict::kSome, std::make_unique<TermFilter>(summary_, column_, std::move(owner),
                                                         posting, rows, negated)};
  }

  const Summary& summary_;
  int column_;
  Part part_;
  TermIndex index_;
};

}  // namespace

std::optional<BoundSearch> bind_search(const Segment& segment, const OlapSearch& search) {
  const Summary& summary = segment.summary();
  const ColumnSummary column = summary.column(search.column);
  if ((column.indexes & search.index) == 0 ||
      column.term_version != summary.table().columns[search.column].term_version) {
    return std::nullopt;
  }
  const Part part = segment.part(part_kind_of(search.index), column.id);
  return read_index(summary, search.column, [&] {
    return Binder(summary, search.column, part)
        .bind({search.clauses, static_cast<size_t>(search.clause_count)});
  });
}

}  // namespace olap
