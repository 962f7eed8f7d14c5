#include "engine/group/aggregation.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/runtime/job.h"
#include "engine/values/long_values.h"

namespace olap {
namespace {

// While collecting, a larger hash table misses the caches so often that partitioning is faster.
constexpr size_t kMostCollectingTableBytes = size_t{8} << 20;
constexpr size_t kMostTableBytes = size_t{64} << 20;
constexpr size_t kLeastTableBytes = size_t{256} << 10;

// Clearing and reading an array's empty states must not cost more than hashing the rows would.
constexpr uint64_t kArrayStatesPerRow = 4;
constexpr uint64_t kAlwaysArrayStates = 256;

// Up to this many groups, one thread merges them faster than several could be woken.
constexpr uint64_t kFewGroups = 16384;

// An array holds only the keys' numbers, so its groups may take far more room once they are packed.
uint32_t groups_to_pack_at_once(std::span<const Shape> keys) {
  return std::clamp<size_t>(kMostBatchBytes / (long_bytes(keys) + 1), 1, kBatchRows);
}

}  // namespace

int AggregationResources::affordable_workers() const {
  // What a worker's smallest table and its partitions take, however often they spill.
  constexpr int64_t kLeastBytes = int64_t{2} << 20;
  constexpr int64_t kAlwaysAffordable = 8;
  const int64_t shares = std::max(current_budget()->limit() / kLeastBytes, kAlwaysAffordable);
  return static_cast<int>(std::clamp<int64_t>(shares / std::max(aggregations, 1), 1, kMaxWorkers));
}

struct alignas(kCacheLineBytes) Aggregation::Worker {
  Worker(const RecordLayout& layout, size_t table_bytes, LazyFile& file)
      : collector(std::in_place, layout, table_bytes, 0, file), file(file) {}

  std::optional<Collector> collector;
  LazyFile& file;
  Arena key_blobs;  // of the records that are being packed

  std::optional<ArrayTable> array;
  std::vector<ArrayTable> dictionaries;  // earlier arrays, kept for a DictionaryMerge
  DictionaryMerge::Range range;
  States single_group;  // without keys
  const Feed* feed = nullptr;
  uint64_t origin = 0;
  uint64_t rows = 0;  // of this feed and origin
  uint64_t rows_to_rechoose = 0;

  std::vector<Split> splits;
  uint32_t handed_out = 0;  // records of the collector's table
  Arena merging;
};

Aggregation::Aggregation(std::span<const Shape> key_shapes, const Feed& key_feed,
                         StateLayout states, AggregationResources& resources)
    : layout_(key_shapes, std::move(states)),
      key_shapes_(key_shapes),
      key_feed_(key_feed),
      has_keys_(!key_shapes.empty()),
      groups_at_once_(groups_to_pack_at_once(key_shapes)),
      resources_(resources),
      workers_(settings().max_threads) {
  resources.aggregations += has_keys_ ? 1 : 0;
}

Aggregation::~Aggregation() = default;

// Tables may take twice what they need, and together get a quarter of the budget.
size_t Aggregation::table_bytes() const {
  const size_t shares = 8 * resources_.files.size() * std::max(resources_.aggregations, 1);
  return std::clamp(current_budget()->limit() / shares, kLeastTableBytes, kMostTableBytes);
}

Aggregation::Worker& Aggregation::worker_at(int number) {
  std::unique_ptr<Worker>& worker = workers_[number];
  if (worker == nullptr) {
    worker = std::make_unique<Worker>(layout_, std::min(table_bytes(), kMostCollectingTableBytes),
                                      resources_.files[number]);
    if (!has_keys_) {
      const States key = pack(*worker, {}, 1, worker->merging);
      worker->single_group =
          layout_.states_of(worker->collector->table().find_or_add(key, worker->merging));
      worker->single_group.offsets = single_group_offsets();
    }
  }
  return *worker;
}

States Aggregation::pack(Worker& worker, std::span<const Vector> keys, uint32_t size,
                         Arena& scratch) const {
  worker.key_blobs.reset();
  const size_t words = size_t{size} * layout_.words;
  const States records{scratch.allocate<int64_t>(words),
                       adjacent_offsets(size, layout_.words, scratch), size, &worker.key_blobs};
  std::memset(records.base, 0, words * sizeof(int64_t));
  layout_.key.pack(keys, records, layout_.words, scratch);
  return records;
}

template <typename Fill>
void Aggregation::collect(Worker& worker, const Vector* keys, uint32_t size, Arena& scratch,
                          const Fill& fill) {
  worker.collector->add(pack(worker, {keys, key_shapes_.size()}, size, scratch), scratch,
                        [&](const States& groups) {
                          fill(groups);
                          VectorBatch key_batch(key_shapes_, keys, size, scratch);
                          key_feed_.update(groups, key_batch);
                        });
}

void Aggregation::add(int worker_number, const Feed& feed, Batch& batch) {
  Worker& worker = worker_at(worker_number);
  if (!has_keys_) {
    worker.single_group.size = batch.size();
    feed.update(worker.single_group, batch);
    return;
  }
  choose_table(worker, feed, batch);
  if (worker.array) {
    feed.update(worker.array->find(batch), batch);
    return;
  }
  Arena& arena = batch.arena();
  auto* keys = arena.allocate<Vector>(feed.keys().size());
  std::ranges::transform(feed.keys(), keys, [&](const auto& key) { return key->evaluate(batch); });
  collect(worker, keys, batch.size(), arena,
          [&](const States& groups) { feed.update(groups, batch); });
}

// Chooses when the origin changes, and again as rows come in that no estimate foretold.
void Aggregation::choose_table(Worker& worker, const Feed& feed, Batch& batch) {
  const size_t blob_bytes = worker.array ? worker.array->blob_bytes() : 0;
  if (worker.feed != &feed || (blob_bytes > 0 && blob_bytes > table_bytes())) {
    end_array(worker);
    worker.rows_to_rechoose = 0;
  }
  if (worker.feed != &feed || worker.origin != batch.origin().id) {
    worker.feed = &feed;
    worker.origin = batch.origin().id;
    worker.rows = worker.rows_to_rechoose = 0;
  }
  worker.rows += batch.size();
  if (worker.rows < worker.rows_to_rechoose) {
    return;
  }
  worker.rows_to_rechoose = 4 * worker.rows;

  Codings codings;
  for (const ExpressionPtr& key : feed.keys()) {
    codings.push_back(key->coding(batch));
  }
  if (worker.array && worker.array->codings() != codings) {
    end_array(worker);
  }
  const uint64_t size = ArrayTable::size_for(codings);
  const uint64_t rows = std::max(worker.rows, batch.origin().expected_rows);
  if (!worker.array && size <= kAlwaysArrayStates + kArrayStatesPerRow * rows &&
      size * (layout_.state.words() + 1) * sizeof(int64_t) <= 2 * table_bytes()) {
    worker.array.emplace(std::move(codings), layout_.state, feed.row_count_word());
  }
  if (worker.array) {
    worker.rows_to_rechoose = kUnknownCount;
  }
}

void Aggregation::end_array(Worker& worker) {
  if (!worker.array) {
    return;
  }
  if (DictionaryMerge::suits(*worker.array) && groups_at_once_ == kBatchRows &&
      key_keeps_value(key_shapes_[0])) {
    worker.dictionaries.push_back(std::move(*worker.array));
  } else {
    flush_array(worker, *worker.array);
  }
  worker.array.reset();
  const MemoryBudget& budget = *current_budget();
  if (!worker.collector->is_complete() || budget.used() > budget.limit() / 2) {
    flush_dictionaries(worker);
  }
}

void Aggregation::flush_dictionaries(Worker& worker) {
  for (; !worker.dictionaries.empty(); worker.dictionaries.pop_back()) {
    flush_array(worker, worker.dictionaries.back());
  }
}

void Aggregation::flush_array(Worker& worker, ArrayTable& array) {
  Arena scratch;
  for (uint32_t next = 0; next < array.size(); scratch.reset()) {
    const States states = array.used_states(next, array.size(), groups_at_once_, {}, scratch);
    if (states.size > 0) {
      collect(worker, array.keys_of(states, scratch), states.size, scratch,
              [&](const States& groups) { layout_.state.merge(groups, states); });
    }
  }
}

void Aggregation::on_each_worker(bool in_parallel, const std::function<void(Worker&)>& action) {
  std::vector<Worker*> active;
  for (const auto& worker : workers_) {
    if (worker != nullptr) {
      active.push_back(worker.get());
    }
  }
  const size_t threads = in_parallel ? active.size() : 1;
  run_parallel(static_cast<int>(threads), [&](int number) {
    for (size_t i = number; i < active.size(); i += threads) {
      action(*active[i]);
    }
  });
}

int Aggregation::finish() {
  worker_at(0);
  uint64_t array_states = 0;
  on_each_worker(false, [&](const Worker& worker) {
    array_states += worker.array ? ArrayTable::size_for(worker.array->codings()) : 0;
  });
  if (array_states > kFewGroups && keep_arrays()) {
    return static_cast<int>(arrays_.size());
  }
  on_each_worker(array_states > kFewGroups, [this](Worker& worker) { end_array(worker); });
  if (start_dictionary_merge()) {
    return static_cast<int>(resources_.files.size());
  }
  if (merge_into_one_table()) {
    return 1;
  }
  partitions_.resize(workers_.size());
  std::atomic<size_t> taken{0};
  on_each_worker(true, [&](Worker& worker) {
    partitions_[taken++] = worker.collector->take_partitions();
    worker.collector.emplace(layout_, table_bytes(), 1, worker.file);
  });
  partitions_.resize(taken);
  return static_cast<int>(resources_.files.size());
}

bool Aggregation::keep_arrays() {
  std::vector<ArrayTable*> arrays;
  const Worker* first = nullptr;
  bool hold_all = std::ranges::all_of(key_shapes_, key_keeps_value);
  on_each_worker(false, [&](Worker& worker) {
    hold_all &= worker.collector->is_complete() && worker.collector->table().size() == 0 &&
                worker.dictionaries.empty();
    if (worker.array) {
      first = first != nullptr ? first : &worker;
      hold_all &= worker.feed == first->feed && worker.array->codings() == first->array->codings();
      arrays.push_back(&*worker.array);
    }
  });
  if (hold_all && std::ranges::all_of(arrays[0]->codings(), &Coding::is_one_to_one)) {
    arrays_ = std::move(arrays);
  }
  return !arrays_.empty();
}

std::optional<States> Aggregation::merge_next_of_arrays(Worker& worker, Arena& scratch) {
  ArrayTable& first = *arrays_[0];
  for (uint32_t next = 0; (next = next_array_state_.fetch_add(kBatchRows)) < first.size();) {
    const States used = first.used_states(next, std::min(next + kBatchRows, first.size()),
                                          kBatchRows, std::span(arrays_).subspan(1), scratch);
    if (used.size > 0) {
      const States records =
          pack(worker, {first.keys_of(used, scratch), key_shapes_.size()}, used.size, scratch);
      for (ArrayTable* array : arrays_) {
        layout_.state.merge(layout_.states_of(records), array->same_groups(used));
      }
      return records;
    }
  }
  return std::nullopt;
}

// If not, the collectors have all groups afterwards.
bool Aggregation::start_dictionary_merge() {
  bool any = false;
  bool possible = true;
  on_each_worker(false, [&](const Worker& worker) {
    any |= !worker.dictionaries.empty();
    possible &= worker.collector->is_complete();
  });
  if (!any || !possible) {
    on_each_worker(any, [this](Worker& worker) { flush_dictionaries(worker); });
    return false;
  }
  std::vector<ArrayTable> arrays;
  on_each_worker(false, [&](Worker& worker) {
    std::ranges::move(worker.dictionaries, std::back_inserter(arrays));
  });
  dictionary_merge_.emplace(layout_.state, std::move(arrays));
  on_each_worker(false, [&](Worker& worker) {
    RecordTable& table = worker.collector->table();
    for (uint32_t row = 0; row < table.size(); row += kBatchRows) {
      checkpoint();
      const States records = table.records(row, worker.merging);
      dictionary_merge_->add(layout_.key.unpack(0, records, worker.merging),
                             layout_.states_of(records));
    }
  });
  return true;
}

std::optional<States> Aggregation::merge_next_of_dictionaries(Worker& worker, Arena& scratch) {
  while (worker.range.is_read()) {
    if (!dictionary_merge_->merge_next(worker.range)) {
      return std::nullopt;
    }
  }
  Vector keys;
  const States states = worker.range.read(keys, scratch);
  const States records = pack(worker, {&keys, 1}, states.size, scratch);
  layout_.state.merge(layout_.states_of(records), states);
  return records;
}

// Frees the workers whose groups it has moved, even if the first one's table then overflows.
bool Aggregation::merge_into_one_table() {
  Collector& first = *workers_[0]->collector;
  uint64_t other_groups = 0;
  for (const auto& worker : workers_) {
    if (worker != nullptr) {
      if (!worker->collector->is_complete()) {
        return false;
      }
      other_groups += worker != workers_[0] ? worker->collector->table().size() : 0;
    }
  }
  if (other_groups > kFewGroups) {
    return false;
  }
  Arena& scratch = workers_[0]->merging;
  for (auto& worker : std::span(workers_).subspan(1)) {
    if (worker != nullptr) {
      RecordTable& table = worker->collector->table();
      for (uint32_t row = 0; row < table.size(); row += kBatchRows) {
        scratch.reset();
        first.merge(table.records(row, scratch), scratch);
      }
      worker.reset();
    }
  }
  return first.is_complete();
}

std::optional<States> Aggregation::next(int worker_number, Arena& scratch) {
  if (dictionary_merge_) {
    return merge_next_of_dictionaries(worker_at(worker_number), scratch);
  }
  if (!arrays_.empty()) {
    return merge_next_of_arrays(worker_at(worker_number), scratch);
  }
  if (partitions_.empty() && worker_number != 0) {
    return std::nullopt;
  }
  Worker& worker = worker_at(worker_number);
  while (worker.handed_out == worker.collector->table().size()) {
    if (!merge_next_partition(worker)) {
      return std::nullopt;
    }
  }
  const States records = worker.collector->table().records(worker.handed_out, scratch);
  worker.handed_out += records.size;
  return records;
}

bool Aggregation::merge_next_partition(Worker& worker) {
  while (!worker.splits.empty() && worker.splits.back().next == kPartitionCount) {
    worker.splits.pop_back();
  }
  std::span<const std::unique_ptr<Partitions>> sources = partitions_;
  uint32_t number = 0;
  if (!worker.splits.empty()) {
    sources = {&worker.splits.back().partitions, 1};
    number = worker.splits.back().next++;
  } else if (number = next_partition_++; sources.empty() || number >= kPartitionCount) {
    return false;
  }
  Collector& collector = *worker.collector;
  collector.restart(sources[0]->level() + 1);
  worker.handed_out = 0;
  for (const auto& source : sources) {
    source->read(number, worker.merging,
                 [&](const States& records) { collector.merge(records, worker.merging); });
  }
  if (!collector.is_complete()) {
    worker.splits.push_back({collector.take_partitions()});
  }
  return true;
}

}  // namespace olap
