// Running a scan over a MemoryStore whose column 0 numbers the rows.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "engine/scan/scan.h"
#include "unit/scan/filters.h"
#include "unit/support/memory_store.h"

namespace olap::test {

struct ScanOptions {
  bool use_indexes = true;
  int threads = 1;       // all are used, whatever the scan advises
  bool read_ids = true;  // if not, it only counts
  int threshold_column = -1;
  std::shared_ptr<const Threshold> threshold = nullptr;
  std::function<void(Batch&)> inspect = nullptr;  // on one batch at a time; for a single thread
};

struct ScanResult {
  std::vector<int64_t> ids;  // each worker's in the order yielded
  uint64_t count = 0;
  int batches = 0;
  int advised_workers = 0;
  OlapQueryStats stats{};
  std::set<std::string> indexes;
};

inline void drain(Scan& scan, int worker, const ScanOptions& options, ScanResult& result,
                  std::mutex& mutex) {
  while (Batch* batch = scan.next(worker)) {
    EXPECT_TRUE(batch->size() > 0 && batch->size() <= kBatchRows);
    if (options.inspect) {
      options.inspect(*batch);
    }
    const int64_t* ids = options.read_ids ? batch->values(0).words() : nullptr;
    const std::lock_guard lock(mutex);
    result.ids.insert(result.ids.end(), ids, ids + (options.read_ids ? batch->size() : 0));
    result.count += batch->size();
    ++result.batches;
  }
}

inline ScanResult run_scan(MemoryStore& store, TestTable& table, const std::vector<Filter>& filters,
                           const ScanOptions& options = {}) {
  Settings settings;
  settings.max_threads = 4;
  configure(settings);
  const std::vector<OlapSegment> segments = store.segments();
  const OlapScan plan{&table.get(),
                      segments.data(),
                      static_cast<int>(segments.size()),
                      {filters.data(), static_cast<int>(filters.size())},
                      options.use_indexes,
                      {},
                      false};
  ScanResult result;
  std::mutex mutex;
  store.in_job([&] {
    Scan scan(plan);
    if (options.threshold != nullptr) {
      scan.offer_threshold(options.threshold_column, options.threshold);
    }
    result.advised_workers = scan.open();
    run_parallel(options.threads, [&](int worker) { drain(scan, worker, options, result, mutex); });
    scan.add_stats(result.stats);
    result.indexes.insert(result.stats.indexes_used,
                          result.stats.indexes_used + result.stats.indexes_used_count);
  });
  return result;
}

}  // namespace olap::test
