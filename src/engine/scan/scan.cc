#include "engine/scan/scan.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/scan/scan_worker.h"
#include "engine/scan/segment_choice.h"

namespace olap {
namespace {

// Waking a thread and merging its results take tens of microseconds, so a worker is added only for
// this many nanoseconds of work.
constexpr double kCostPerWorker = 100'000;
// Of preparing a segment and starting to read it.
constexpr double kSegmentCost = 1000;
// The estimate for a scan rests on no more segments than this.
constexpr size_t kMaxPeekedSegments = 16;

// True if the top-N is likely to be complete long before the end of its first segments.
bool stops_early(const ScanSetup& setup, const SegmentWork& best,
                 std::span<const OlapSegment* const> segments) {
  constexpr uint64_t kAmpleRows = 4096;
  return setup.top && best.residuals().empty() && best.origin().expected_rows >= kAmpleRows &&
         segments.size() > 2 &&
         setup.top->beats(best.segment().summary(), Summary(*setup.scan->table, *segments[2]));
}

}  // namespace

struct Scan::State {
  void compile_residuals();
  double estimate_cost(double enough);
  void name_indexes(const std::vector<uint16_t>& uses);

  ScanSetup setup;
  std::vector<const OlapSegment*> segments;
  uint64_t row_count = 0;
  ScanCounters counters;  // of all that precedes the workers
  std::optional<SegmentQueue> queue;
  std::vector<std::unique_ptr<ScanWorker>> workers;
  std::vector<std::string> index_names;
  std::vector<const char*> index_name_pointers;
};

void Scan::State::compile_residuals() {
  for (int i = 0; i < setup.scan->filters.count; ++i) {
    const TranslatedFilter& filter = setup.translation.filters[i];
    const bool may_lack_codes = std::ranges::any_of(
        filter.columns, [this](int column) { return setup.shapes[column].form == Form::kBytes; });
    if (!filter.complete || may_lack_codes) {
      setup.residuals.push_back({&filter, compile(*setup.scan->filters.items[i], setup.shapes)});
    }
  }
}

// Prepares the first segments, and takes the others to be like them.
double Scan::State::estimate_cost(double enough) {
  const size_t most = std::min(segments.size(), kMaxPeekedSegments);
  double cost = 0;
  double rows = 0;
  // Under a threshold, the segments after the first that has rows may never be needed.
  for (size_t i = 0; i < most && (setup.top ? cost == 0 : cost < enough); ++i) {
    if (const SegmentWork* work = queue->peek(i, counters)) {
      if (stops_early(setup, *work, std::span(segments).subspan(i))) {
        return 0;
      }
      cost += work->cost();
    }
    rows += Summary(*setup.scan->table, *segments[i]).row_count();
  }
  return (cost * static_cast<double>(row_count) / std::max(rows, 1.0)) +
         (kSegmentCost * static_cast<double>(segments.size()));
}

void Scan::State::name_indexes(const std::vector<uint16_t>& uses) {
  index_names.clear();
  if (counters.star_tree_segments > 0) {
    index_names.emplace_back("star_tree");
  }
  for (size_t column = 0; column < uses.size(); ++column) {
    for (size_t use = 0; use < kIndexUseNames.size(); ++use) {
      if (((uses[column] >> use) & 1) != 0) {
        index_names.push_back(std::string(kIndexUseNames[use]) + "(" +
                              setup.scan->table->columns[column].name + ")");
      }
    }
  }
  index_name_pointers.clear();
  for (const std::string& name : index_names) {
    index_name_pointers.push_back(name.c_str());
  }
}

Scan::Scan(const OlapScan& plan) : state_(std::make_unique<State>()) {
  ScanSetup& setup = state_->setup;
  setup.scan = &plan;
  setup.translation = translate_filters(plan);
  SegmentChoice choice = choose_segments(plan, setup.translation.predicate, state_->counters);
  setup.shapes = std::move(choice.shapes);
  state_->segments = std::move(choice.segments);
  state_->row_count = choice.row_count;
}

Scan::~Scan() = default;

std::span<const Shape> Scan::shapes() const {
  return state_->setup.shapes;
}

uint64_t Scan::max_rows() const {
  return state_->row_count;
}

const Translation& Scan::translation() const {
  return state_->setup.translation;
}

std::span<const OlapSegment* const> Scan::segments() const {
  return state_->segments;
}

void Scan::leave_out(std::span<const uint8_t> answered, const ScanCounters& work) {
  size_t kept = 0;
  state_->row_count = 0;
  for (size_t i = 0; i < answered.size(); ++i) {
    if (answered[i] == 0) {
      state_->row_count += Summary(*state_->setup.scan->table, *state_->segments[i]).row_count();
      state_->segments[kept++] = state_->segments[i];
    }
  }
  state_->segments.resize(kept);
  state_->counters += work;
}

void Scan::offer_threshold(int column, const std::shared_ptr<const Threshold>& bound) {
  ScanSetup& setup = state_->setup;
  if (setup.shapes[column].form != Form::kBytes) {
    setup.top.emplace(column, setup.shapes[column], bound);
  }
}

int Scan::open() {
  State& state = *state_;
  if (!state.segments.empty()) {
    state.compile_residuals();
  }
  if (state.setup.top) {
    state.setup.top->order_segments(*state.setup.scan->table, state.segments);
  }
  state.queue.emplace(state.setup, state.segments);
  const int most = settings().max_threads;
  const double cost = most > 1 ? state.estimate_cost(most * kCostPerWorker) : 0;
  const int workers = static_cast<int>(std::clamp<double>(cost / kCostPerWorker, 1, most));
  state.workers.resize(most);
  return workers;
}

Batch* Scan::next(int worker) {
  std::unique_ptr<ScanWorker>& own = state_->workers[worker];
  if (own == nullptr) {
    own = std::make_unique<ScanWorker>(state_->setup, *state_->queue);
  }
  return own->next();
}

void Scan::add_stats(OlapQueryStats& stats) {
  ScanCounters total = state_->counters;
  for (const std::unique_ptr<ScanWorker>& worker : state_->workers) {
    if (worker != nullptr) {
      total += worker->counters();
    }
  }
  // Whatever was neither pruned nor started was beyond a threshold, or came after the last row.
  const int segments = state_->setup.scan->segment_count;
  total.pruned[OLAP_PRUNED_BY_LIMIT] =
      segments - std::accumulate(total.pruned.begin(), total.pruned.end(), total.segments_started);

  stats.segments_total += segments;
  for (size_t cause = 0; cause < total.pruned.size(); ++cause) {
    stats.segments_pruned[cause] += total.pruned[cause];
  }
  stats.segments_matched += total.segments_matched;
  stats.rows_passed += total.rows_passed;
  stats.star_tree_segments += total.star_tree_segments;
  stats.star_tree_records += total.star_tree_records;
  stats.pages_skipped += std::max<int64_t>(total.pages_started - total.pages_visited, 0);
  stats.entries_in_filter += total.entries_in_filter;
  stats.entries_after_filter += total.entries_after_filter;
  stats.encoded_bytes += total.encoded_bytes;
  state_->name_indexes(total.index_uses);
  stats.indexes_used = state_->index_name_pointers.data();
  stats.indexes_used_count = static_cast<int>(state_->index_name_pointers.size());
}

}  // namespace olap
