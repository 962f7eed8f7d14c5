// Builds a plan's operators, and runs them as a job.
#include "engine/abi/query.h"

#include <memory>

#include "engine/cube/cube.h"
#include "engine/group/group.h"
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
    root_ = build(rows);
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
  std::unique_ptr<Operator> build(const OlapPlan& plan) {
    switch (plan.kind) {
      case OLAP_PLAN_SCAN: {
        auto scan = std::make_unique<Scan>(plan.scan);
        scan_ = scan.get();
        return scan;
      }
      case OLAP_PLAN_FILTER:
        return make_filter(build(*plan.input), plan.expressions);
      case OLAP_PLAN_PROJECT:
        return make_projection(build(*plan.input), plan.expressions);
      case OLAP_PLAN_UNNEST:
        return make_unnest(build(*plan.input), *plan.unnest);
      case OLAP_PLAN_GROUP: {
        std::unique_ptr<Operator> input = build(*plan.input);
        const bool of_scan = plan.input->kind == OLAP_PLAN_SCAN;
        return make_group(std::move(input), plan.grouping,
                          of_scan ? make_cube(*scan_, plan.input->scan, plan.grouping) : nullptr);
      }
      case OLAP_PLAN_SORT:
        return make_sort(build(*plan.input), plan.sort);
      case OLAP_PLAN_SAMPLE:
        return make_sample(build(*plan.input), plan.sample);
      case OLAP_PLAN_JOIN:
      case OLAP_PLAN_LIMIT:
        break;
    }
    throw Error(sqlstate::kInternal, "a limit is not at the root of its plan");
  }

  const OlapPlan& plan_;
  std::shared_ptr<MemoryBudget> budget_;
  std::unique_ptr<Operator> root_;
  Scan* scan_ = nullptr;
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
