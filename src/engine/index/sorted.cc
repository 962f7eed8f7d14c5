#include "engine/index/sorted.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// Searching a run reads some tens of single rows, which costs as much as scanning this many.
constexpr uint32_t kRowsPerSearch = 2048;
constexpr size_t kFreeCuts = 8;

// The first of the rows whose code is above `code`, or their end.
uint32_t bisect(const Column& column, uint64_t code, RowRange rows) {
  while (!rows.empty()) {
    const uint32_t middle = rows.begin + (rows.size() / 2);
    if (column.code_at(middle) > code) {
      rows.end = middle;
    } else {
      rows.begin = middle + 1;
    }
  }
  return rows.begin;
}

// The same, when it is likely to be near their start.
uint32_t gallop(const Column& column, uint64_t code, RowRange rows) {
  constexpr uint32_t kGrowth = 8;
  for (uint64_t step = kGrowth * kGrowth; step < rows.size(); step *= kGrowth) {
    const auto probe = static_cast<uint32_t>(rows.begin + step);
    if (column.code_at(probe) > code) {
      return bisect(column, code, {rows.begin, probe});
    }
    rows.begin = probe + 1;
  }
  return bisect(column, code, rows);
}

// The same, with the help of the pages' statistics if the whole column is in order.
uint32_t search(const Column& column, uint64_t code, RowRange rows) {
  if (column.sorted()) {
    const std::span<const PageStats> pages = column.pages();
    const auto page = std::ranges::upper_bound(pages, code, {}, &PageStats::max_code);
    const auto first = static_cast<uint32_t>(page - pages.begin()) * kPageRows;
    rows = {std::clamp(first, rows.begin, rows.end),
            std::clamp(first + kPageRows, rows.begin, rows.end)};
  }
  return bisect(column, code, rows);
}

void find_in_run(const Column& column, std::span<const CodeRange> ranges, RowRange rest,
                 RowRanges& found) {
  while (!ranges.empty() && !rest.empty()) {
    checkpoint();
    const CodeRange range = ranges.front();
    if (range.first != kNullCode) {
      rest.begin = search(column, range.first - 1, rest);
    }
    const uint32_t end = gallop(column, range.last, rest);
    if (end > rest.begin) {
      found.push_back({rest.begin, end});
    }
    rest.begin = end;
    ranges = ranges.subspan(1);
    if (!ranges.empty() && !rest.empty()) {
      const uint64_t next = column.code_at(rest.begin);
      ranges = {std::ranges::lower_bound(ranges, next, {}, &CodeRange::last), ranges.end()};
    }
  }
}

}  // namespace

RowRanges find_sorted(const Column& column, const CodeSet& codes, std::span<const RowRange> runs) {
  RowRanges found;
  for (const RowRange& run : runs) {
    find_in_run(column, codes.ranges(), run, found);
  }
  return found;
}

bool split_runs(const Column& column, RowRanges& runs) {
  RowRanges pieces;
  uint32_t rows = 0;
  size_t cuts = 0;
  for (RowRange rest : runs) {
    const uint64_t last_code = column.code_at(rest.end - 1);
    while (!rest.empty()) {
      checkpoint();
      const uint64_t code = column.code_at(rest.begin);
      const uint32_t end =
          code == last_code ? rest.end : gallop(column, code, {rest.begin + 1, rest.end});
      pieces.push_back({rest.begin, end});
      rows += end - rest.begin;
      rest.begin = end;
      if (!rest.empty() && ++cuts > kFreeCuts + (rows / kRowsPerSearch)) {
        return false;
      }
    }
  }
  runs = std::move(pieces);
  return true;
}

}  // namespace olap
