#include "engine/group/collector.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// A table that fills up with fewer rows per group than this costs more than it saves. Rows then go
// past it for a while, until it is tried again in case the data has changed.
constexpr double kWorthwhileRowsPerGroup = 1.5;
constexpr int64_t kBypassFactor = 32;

// Spilling less than this would write pieces too small to read back quickly.
constexpr size_t kLeastSpilledBytes = size_t{512} << 10;

}  // namespace

Collector::Collector(const RecordLayout& layout, size_t table_bytes, uint32_t level, LazyFile& file)
    : layout_(layout), table_bytes_(table_bytes), level_(level), file_(file), table_(layout) {}

void Collector::merge(const States& records, Arena& scratch) {
  if (bypass_rows_ > 0) {
    bypass(records, scratch);
  } else {
    layout_.state.merge(layout_.states_of(table_.find_or_add(records, scratch)),
                        layout_.states_of(records));
    after_table_use(records.size);
  }
}

void Collector::bypass(const States& records, Arena& scratch) {
  partitions_->add(records, true, scratch);
  bypass_rows_ -= records.size;
  spill_if_short_of_memory();
}

void Collector::after_table_use(uint32_t rows) {
  table_rows_ += rows;
  const uint32_t groups = table_.size();
  // Splitting cannot make a single group smaller.
  const bool can_split = groups > 1 && level_ <= Partitions::kMaxLevel;
  if (groups >= RecordTable::kMaxRecords || (can_split && table_.bytes() > table_bytes_)) {
    if (static_cast<double>(table_rows_) < groups * kWorthwhileRowsPerGroup) {
      bypass_rows_ = static_cast<int64_t>(table_rows_) * kBypassFactor;
    }
    flush_table();
  }
}

void Collector::flush_table() {
  if (partitions_ == nullptr) {
    partitions_ = std::make_unique<Partitions>(layout_, level_, file_);
  }
  Arena scratch;
  for (uint32_t first = 0; first < table_.size(); first += kBatchRows) {
    checkpoint();
    scratch.reset();
    partitions_->add(table_.records(first, scratch), false, scratch);
    spill_if_short_of_memory();
  }
  table_.clear();
  table_rows_ = 0;
}

// A quarter of the budget stays free for the tables that merge the partitions.
void Collector::spill_if_short_of_memory() {
  const MemoryBudget& budget = *current_budget();
  if (partitions_->bytes_in_memory() >= std::max(kLeastSpilledBytes, table_bytes_ / 2) &&
      budget.used() > budget.limit() / 4 * 3) {
    partitions_->spill();
  }
}

std::unique_ptr<Partitions> Collector::take_partitions() {
  flush_table();
  if (partitions_->has_spilled()) {
    partitions_->spill();
  }
  return std::exchange(partitions_, nullptr);
}

void Collector::restart(uint32_t level) {
  table_.clear();
  level_ = level;
  table_rows_ = 0;
  bypass_rows_ = 0;
}

}  // namespace olap
