// Finding the segments whose summaries show that every row passes a scan's filters.
#include <algorithm>
#include <span>

#include "engine/abi/query.h"
#include "engine/runtime/error.h"
#include "engine/scan/predicate.h"
#include "engine/segment/summary.h"

namespace olap {
namespace {

bool holds_for_all(const Predicate& predicate, const Summary& summary) {
  if (predicate.kind == Predicate::Kind::kColumn) {
    return predicate.values.judge(summary.column(predicate.column), summary.row_count()) ==
           Verdict::kAll;
  }
  const auto holds = [&](const Predicate& child) { return holds_for_all(child, summary); };
  return predicate.kind == Predicate::Kind::kAnd ? std::ranges::all_of(predicate.children, holds)
                                                 : std::ranges::any_of(predicate.children, holds);
}

}  // namespace
}  // namespace olap

bool olap_scan_coverage(const OlapScan* scan, bool* covered, OlapError* error) {
  return olap::guarded(error, [&] {
    const olap::Translation translation = olap::translate_filters(*scan);
    const bool complete =
        std::ranges::all_of(translation.filters, &olap::TranslatedFilter::complete);
    for (int i = 0; i < scan->segment_count; ++i) {
      covered[i] = complete && olap::holds_for_all(translation.predicate,
                                                   olap::Summary(*scan->table, scan->segments[i]));
    }
  });
}
