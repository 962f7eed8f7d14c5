// The filter that reads a column's codes and tests them against a set.
#pragma once

#include <span>

#include "engine/index/code_matcher.h"
#include "engine/scan/column_reader.h"
#include "engine/scan/row_filter.h"

namespace olap {

class CodeFilter : public RowFilter {
 public:
  // Its selectivity is at first the set's share of the codes.
  CodeFilter(ColumnReader column, CodeSet codes);

  // Estimates the selectivity anew, from some of the rows.
  void sample(std::span<const RowRange> rows);
  // The set's share of the codes between the page's bounds.
  [[nodiscard]] double share_of_page(uint32_t page) const;

  [[nodiscard]] Verdict judge(uint32_t page) const final;
  void narrow(const Window& window, RowMask mask, ScanCounters& counters) const final;

  // Of decoding, for each row of a page.
  static double scan_cost(const ColumnReader& column);

 protected:
  // Narrows a run that the page's statistics do not decide, and of which `live` rows are left.
  virtual void narrow_run(const Window& window, RowMask mask, uint32_t live,
                          ScanCounters& counters) const;
  // Narrows a list of up to kChunkRows rows, whose bits are all set.
  virtual void narrow_rows(std::span<const uint32_t> rows, RowMask mask,
                           ScanCounters& counters) const;

  // As those two, but always by the column's codes.
  void read_run(const Window& window, RowMask mask, uint32_t live, ScanCounters& counters) const;
  void read_rows(std::span<const uint32_t> rows, RowMask mask, ScanCounters& counters) const;

  [[nodiscard]] double cost_of_reading(uint32_t rows, uint32_t live) const;
  [[nodiscard]] uint32_t row_count() const { return column_.row_count(); }

 private:
  template <typename Test>
  static void narrow_singly(const Window& window, RowMask mask, const Test& test);
  template <typename Code>
  void decode_run(const Window& window, RowMask mask, ScanCounters& counters) const;
  template <typename Code>
  void fetch_rows(std::span<const uint32_t> rows, RowMask mask) const;

  ColumnReader column_;
  CodeSet codes_;
  CodeMatcher matcher_;
  double read_cost_;
};

}  // namespace olap
