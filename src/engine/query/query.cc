// Builds a plan's operators, and runs them as a job.
#include "engine/abi/query.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/group/group.h"
#include "engine/join/joined_records.h"
#include "engine/join/key_filter.h"
#include "engine/query/result_stream.h"
#include "engine/query/row_operators.h"
#include "engine/query/sample.h"
#include "engine/query/unnest.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/scan/scan.h"
#include "engine/sort/sort.h"

namespace olap {
namespace {

// Handing out all rows of a table is limited by PostgreSQL's side, which threads do not help.
bool only_reads(const OlapPlan& plan) {
  if (plan.kind == OLAP_PLAN_PROJECT) {
    return only_reads(*plan.input);
  }
  return plan.kind == OLAP_PLAN_SCAN && plan.scan.filters.count == 0;
}

class Query final : public JobBody {
 public:
  explicit Query(const OlapPlan& plan) : plan_(plan) {}

  void run() override {
    budget_ = current_budget();
    const bool limited = plan_.kind == OLAP_PLAN_LIMIT;
    const OlapPlan& rows = limited ? *plan_.input : plan_;
    root_ = build(rows, {});
    stream_result(*root_, limited ? plan_.limit : OlapLimit{0, -1}, !only_reads(rows));
  }

  void add_stats(OlapQueryStats& stats) const {
    if (root_ != nullptr) {
      scan_->add_stats(stats);
      stats.peak_memory = budget_->peak();
      stats.spilled_bytes = budget_->spilled();
    }
  }

 private:
  // `filters` are of the plan's rows.
  std::unique_ptr<Operator> build(const OlapPlan& plan, const KeyFilters& filters) {
    const auto input = [&] { return build(*plan.input, key_filters_below(plan, filters)); };
    switch (plan.kind) {
      case OLAP_PLAN_SCAN: {
        auto scan = std::make_unique<Scan>(source_.emplace(plan.scan, filters).plan());
        scan_ = scan.get();
        return scan;
      }
      case OLAP_PLAN_FILTER:
        return make_filter(input(), plan.expressions);
      case OLAP_PLAN_PROJECT:
        return make_projection(input(), plan.expressions);
      case OLAP_PLAN_UNNEST:
        return make_unnest(input(), *plan.unnest);
      case OLAP_PLAN_JOIN:
        return build_join(plan, key_filters_below(plan, filters));
      case OLAP_PLAN_GROUP: {
        std::unique_ptr<Operator> rows = input();
        return make_group(std::move(rows), plan.grouping, find_records(plan));
      }
      case OLAP_PLAN_SORT:
        return make_sort(input(), plan.sort);
      case OLAP_PLAN_SAMPLE:
        return make_sample(input(), plan.sample);
      case OLAP_PLAN_LIMIT:
        break;
    }
    throw Error(sqlstate::kInternal, "a limit is not at the root of its plan");
  }

  // The side comes first, because its keys decide which segments the scan reads.
  std::unique_ptr<Operator> build_join(const OlapPlan& plan, KeyFilters filters) {
    auto side = std::make_unique<Side>(*plan.join);
    std::ranges::copy(key_filters_of(*plan.join, *side), std::back_inserter(filters));
    std::unique_ptr<Operator> input = build(*plan.input, filters);
    std::unique_ptr<Join> join = make_join(std::move(input), *plan.join, std::move(side));
    joins_.push_back({plan.join, join.get()});
    return join;
  }

  // For a grouping whose input has just been built.
  std::unique_ptr<Preaggregation> find_records(const OlapPlan& group) {
    const OlapPlan* below = group.input;
    while (below->kind == OLAP_PLAN_JOIN) {
      below = below->input;
    }
    return below->kind == OLAP_PLAN_SCAN
               ? make_joined_cube(*scan_, source_->plan(), joins_, group.grouping)
               : nullptr;
  }

  const OlapPlan& plan_;
  std::shared_ptr<MemoryBudget> budget_;
  std::optional<FilteredScan> source_;
  std::unique_ptr<Operator> root_;
  Scan* scan_ = nullptr;
  std::vector<BuiltJoin> joins_;
};

}  // namespace
}  // namespace olap

OlapJob* olap_query_start(const OlapPlan* plan, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] { job = olap::make_job(std::make_unique<olap::Query>(*plan)); });
  return job;
}

bool olap_query_stats(OlapJob* job, OlapQueryStats* stats, OlapError* error) {
  return olap::guarded(error, [&] {
    *stats = {};
    stats->threads = olap::threads_used(job);
    static_cast<olap::Query&>(olap::job_body(job)).add_stats(*stats);
  });
}
