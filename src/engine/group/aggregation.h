// One GROUP BY: workers put batches in, and then take out each group's record once.
//
// A worker adds rows to an array when the keys have few enough numbers, and else to its collector;
// an array's groups go to the collector too when its codings end. If the groups are few, one table
// then takes them all. Otherwise each worker merges one partition after another. Large arrays that
// hold all groups, each in one place, are merged directly, and so are those over large sorted
// dictionaries, which stay until the end for as long as memory allows.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/group/array_table.h"
#include "engine/group/collector.h"
#include "engine/group/dictionary_merge.h"

namespace olap {

// What the aggregations of one operator share.
struct AggregationResources {
  // How many workers the job's memory has room for; at least one.
  [[nodiscard]] int affordable_workers() const;

  std::vector<LazyFile> files;  // one for each worker, before the first batch
  int aggregations = 0;
};

class Aggregation {
 public:
  // `key_feed` is given the keys' values, as seldom as they are computed. It and the shapes must
  // outlive the aggregation.
  Aggregation(std::span<const Shape> key_shapes, const Feed& key_feed, StateLayout states,
              AggregationResources& resources);
  ~Aggregation();

  [[nodiscard]] const RecordLayout& layout() const { return layout_; }

  void add(int worker, const Feed& feed, Batch& batch);

  // Ends the input. Called outside run_parallel; returns how many workers are worth using for
  // next(). Without keys there is one group, even if no row came.
  int finish();

  // More groups' records, valid until this worker's next call; none at the end.
  std::optional<States> next(int worker, Arena& scratch);

 private:
  struct Worker;
  // Partitions that one worker split further, and is working through.
  struct Split {
    std::unique_ptr<Partitions> partitions;
    uint32_t next = 0;
  };

  [[nodiscard]] size_t table_bytes() const;
  Worker& worker_at(int number);
  void choose_table(Worker& worker, const Feed& feed, Batch& batch);
  void end_array(Worker& worker);
  void flush_array(Worker& worker, ArrayTable& array);
  void flush_dictionaries(Worker& worker);
  States pack(Worker& worker, std::span<const Vector> keys, uint32_t size, Arena& scratch) const;
  template <typename Fill>
  void collect(Worker& worker, const Vector* keys, uint32_t size, Arena& scratch, const Fill& fill);
  void on_each_worker(bool in_parallel, const std::function<void(Worker&)>& action);
  bool keep_arrays();
  std::optional<States> merge_next_of_arrays(Worker& worker, Arena& scratch);
  bool start_dictionary_merge();
  std::optional<States> merge_next_of_dictionaries(Worker& worker, Arena& scratch);
  bool merge_into_one_table();
  bool merge_next_partition(Worker& worker);

  RecordLayout layout_;
  std::span<const Shape> key_shapes_;
  const Feed& key_feed_;
  bool has_keys_;
  uint32_t groups_at_once_;  // that leave an array
  AggregationResources& resources_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::unique_ptr<Partitions>> partitions_;  // of all workers, after finish()
  std::atomic<uint32_t> next_partition_{0};
  std::vector<ArrayTable*> arrays_;  // of all workers, if finish() has kept them
  std::atomic<uint32_t> next_array_state_{0};
  std::optional<DictionaryMerge> dictionary_merge_;
};

}  // namespace olap
