#include "engine/cube/cube.h"

#include <algorithm>
#include <atomic>
#include <string>

#include "engine/cube/tree_reading.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// Another thread is woken only for about 100 microseconds of work.
constexpr int64_t kRecordsPerWorker = 16384;
constexpr int64_t kRecordsPerSegment = 256;

// The trees of a segment that queries may use. Records cannot leave out single rows.
int usable_trees(const OlapSegment& segment, const Summary& summary) {
  return segment.deleted.size > 0 ? 0 : summary.star_tree_count();
}

bool may_be_stored(const OlapAggregate& aggregate) {
  switch (aggregate.kind) {
    case OLAP_COUNT:
    case OLAP_SUM:
    case OLAP_AVG:
    case OLAP_MIN:
    case OLAP_MAX:
    case OLAP_APPROX_COUNT_DISTINCT:
    case OLAP_APPROX_PERCENTILE:
      return true;
    default:
      return aggregate.distinct;
  }
}

class Cube final : public Preaggregation {
 public:
  Cube(Scan& scan, const OlapScan& source, const OlapGrouping& grouping, uint64_t tree_columns)
      : scan_(scan),
        table_(*source.table),
        demands_(source, scan.translation(), scan.shapes(), grouping, tree_columns) {}

  void connect(const StateBuilder::Part& part, const OlapAggregate* aggregate,
               Feed& records) override {
    const ExpressionPtr& argument = part.input.argument;
    int column = -1;
    if (argument != nullptr) {
      // A percentile's argument may be a cast of its column.
      const bool of_percentile = aggregate != nullptr && aggregate->kind == OLAP_APPROX_PERCENTILE;
      column = of_percentile ? measured_column(*aggregate) : argument->as_input().value_or(-1);
      column = column < table_.column_count ? column : -1;  // the others come from joins
    }
    const size_t number = targets_.size();
    targets_.push_back(
        {part.measure, argument, column, part.input.collation == nullptr, part.slot});
    records.connect(part.input.filter, [this, number](const States& groups, Batch& batch) {
      auto& records = static_cast<RecordBatch&>(batch.base());
      add_records(targets_[number], records.source(number), groups, records, batch);
    });
  }

  // The first segments show how much work the others will be.
  void run(const Consumer& consume) override {
    const size_t count = scan_.segments().size();
    std::vector<uint8_t> answered(count);
    std::vector<Worker> workers(1);
    const auto answer_at = [&](size_t position, int worker) {
      answered[position] = answer(*scan_.segments()[position], workers[worker],
                                  [&](Batch& batch) { consume(worker, batch); });
    };
    size_t done = 0;
    while (done < count && workers.size() == 1) {
      answer_at(done++, 0);
      workers.resize(workers_worth_using(workers[0].counters, done, count - done));
    }
    if (std::atomic<size_t> next{done}; done < count) {
      run_parallel(static_cast<int>(workers.size()), [&](int worker) {
        for (size_t position = next++; position < count; position = next++) {
          answer_at(position, worker);
        }
      });
    }
    for (const Worker& worker : std::span(workers).subspan(1)) {
      workers[0].counters += worker.counters;
    }
    scan_.leave_out(answered, workers[0].counters);
  }

 private:
  struct alignas(kCacheLineBytes) Worker {
    Arena arena;
    ScanCounters counters;
    std::vector<const ColumnDemand*> needed;
  };

  static size_t workers_worth_using(const ScanCounters& so_far, size_t done, size_t left) {
    const uint64_t work = so_far.star_tree_records + so_far.star_tree_segments * kRecordsPerSegment;
    const uint64_t most = std::min<uint64_t>(settings().max_threads, left);
    return std::max<uint64_t>(std::min(work * left / done / kRecordsPerWorker, most), 1);
  }

  // Lists the columns that must be dimensions in this segment, and returns their bits.
  uint64_t find_needed(const Summary& summary, std::vector<const ColumnDemand*>& needed) const {
    uint64_t bits = 0;
    needed.clear();
    for (const ColumnDemand& demand : demands_.columns()) {
      if (!demand.only_needs_set() ||
          demand.set->judge(summary.column(demand.column), summary.row_count()) != Verdict::kAll) {
        needed.push_back(&demand);
        bits |= column_bit(table_.columns[demand.column].id);
      }
    }
    return bits;
  }

  // False if the segment must be scanned.
  bool answer(const OlapSegment& stored, Worker& worker,
              const std::function<void(Batch&)>& take) const {
    checkpoint();
    const Segment segment(table_, stored);
    const Summary& summary = segment.summary();
    const uint64_t needed_bits = find_needed(summary, worker.needed);
    try {
      std::unique_ptr<TreeReading> cheapest;
      for (int number = 0; number < usable_trees(stored, summary); ++number) {
        const OlapStarTreeSummary tree = summary.star_tree(number);
        if (tree.outcome != OLAP_STAR_TREE_BUILT || (needed_bits & ~tree.dimension_columns) != 0) {
          continue;
        }
        auto reading =
            TreeReading::plan({segment, number}, demands_, worker.needed, targets_, worker.arena);
        if (reading && (!cheapest || reading->record_count() < cheapest->record_count())) {
          cheapest = std::move(reading);
        }
      }
      if (cheapest != nullptr) {
        cheapest->read(summary.row_count(), worker.arena, worker.counters, take);
      }
      return cheapest != nullptr;
    } catch (const Damage& damage) {
      summary.corrupt(std::string("a star-tree is not valid: ") + damage.what());
    }
  }

  Scan& scan_;
  const OlapTable& table_;
  Demands demands_;
  std::vector<Target> targets_;
};

}  // namespace

std::unique_ptr<Preaggregation> make_cube(Scan& scan, const OlapScan& source,
                                          const OlapGrouping& grouping) {
  if (!source.star_trees.enabled ||
      !std::ranges::all_of(std::span(grouping.aggregates, grouping.aggregate_count),
                           may_be_stored)) {
    return nullptr;
  }
  bool has_trees = false;
  uint64_t tree_columns = 0;
  for (const OlapSegment* segment : scan.segments()) {
    checkpoint();
    const Summary summary(*source.table, *segment);
    for (int number = 0; number < usable_trees(*segment, summary); ++number) {
      const OlapStarTreeSummary tree = summary.star_tree(number);
      has_trees |= tree.outcome == OLAP_STAR_TREE_BUILT;
      tree_columns |= tree.dimension_columns;
    }
  }
  return has_trees ? std::make_unique<Cube>(scan, source, grouping, tree_columns) : nullptr;
}

}  // namespace olap
