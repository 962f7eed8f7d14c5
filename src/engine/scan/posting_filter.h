// The filter that takes rows from an inverted or a range index.
#pragma once

#include <optional>

#include "engine/index/posting_index.h"
#include "engine/scan/code_filter.h"

namespace olap {

// The bins of one index that answer for a set of codes.
struct IndexLookup {
  // Reads the index's directory. `kind` is inverted or range, and the column has that index.
  IndexLookup(const Segment& segment, int column, OlapIndexKind kind, const CodeSet& codes,
              uint64_t max_code);

  // On all the segment's rows.
  [[nodiscard]] Verdict verdict() const;
  // For each row of the segment: of marking masks page by page, and of the better way to use it.
  [[nodiscard]] double marking_cost() const;
  [[nodiscard]] double cost() const;

  const Summary* summary;
  int column;
  OlapIndexKind kind;
  Part part;
  PostingIndex index;
  BinChoice choice;
  bool negated = false;  // the bins are those of all other codes
};

// Falls back on the codes wherever reading them is cheaper.
class PostingFilter final : public CodeFilter {
 public:
  PostingFilter(ColumnReader column, CodeSet codes, IndexLookup lookup);

  void collect(RowRange rows, std::vector<uint32_t>& out, ScanCounters& counters) const override;
  [[nodiscard]] std::optional<uint32_t> count(RowRange rows) const override;

 private:
  void narrow_run(const Window& window, RowMask mask, uint32_t live,
                  ScanCounters& counters) const override;
  void narrow_rows(std::span<const uint32_t> rows, RowMask mask,
                   ScanCounters& counters) const override;

  template <typename Visit>
  void for_each_posting(bool boundary, const Visit& visit) const;

  IndexLookup lookup_;
};

}  // namespace olap
