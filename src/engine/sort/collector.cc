#include "engine/sort/collector.h"

#include <limits>
#include <utility>

namespace olap {
namespace {

// The longest stretch, and so the most bytes of rows between two checkpoints.
constexpr size_t kStretchBytes = size_t{64} << 10;

// An entry, and the room to sort it.
constexpr size_t kSortBytesPerRow = 2 * sizeof(SortEntry);

void tighten(Threshold& threshold, const SortKey& key, const KeyValue& cutoff) {
  if (cutoff.is_null && !key.nulls_first()) {
    return;
  }
  if (!key.nulls_first()) {
    threshold.nulls_needed.store(false, std::memory_order_relaxed);
  }
  // After a NULL that comes first no word is needed, and the nearest to none is the first alone.
  const WordRange every_word;
  const WordRange needed =
      cutoff.is_null ? WordRange{every_word.max, every_word.min} : key.equal_words(cutoff.word);
  const int64_t word = key.descending() ? needed.min : needed.max;
  int64_t known = threshold.word.load(std::memory_order_relaxed);
  while ((key.descending() ? word > known : word < known) &&
         !threshold.word.compare_exchange_weak(known, word, std::memory_order_relaxed)) {
  }
}

}  // namespace

void RunCollector::Rows::note(std::string_view row) {
  ++count;
  bytes += row.size();
  if (stretches.empty() || stretches.back().size() >= kStretchBytes ||
      stretches.back().data() + stretches.back().size() != row.data()) {
    checkpoint();
    stretches.push_back(row);
  } else {
    stretches.back() = {stretches.back().data(), stretches.back().size() + row.size()};
  }
}

RunCollector::RunCollector(const RowFormat& format, uint64_t bound, Threshold* threshold,
                           CollectorTeam& team)
    : format_(format), bound_(bound), threshold_(threshold), team_(&team), filter_(format) {}

Batch* RunCollector::find_candidates(Batch& batch) {
  // Below this many rows to be rid of, storing them costs less than selecting.
  constexpr uint32_t kLeastSurplus = 32;
  Batch* rows = cutoff_.empty() ? &batch : filter_.keep_before(batch, cutoff_.data());
  if (rows != nullptr && rows->size() > bound_ && rows->size() - bound_ >= kLeastSurplus) {
    return &filter_.keep_first(*rows, static_cast<uint32_t>(bound_));
  }
  return rows;
}

void RunCollector::add(Batch& batch) {
  Batch* candidates = find_candidates(batch);
  if (candidates == nullptr) {
    return;
  }
  const Vector* columns = format_.columns_to_write(*candidates);
  // A batch that repeats a long value may be far larger as rows than it was as vectors.
  size_t unchecked_bytes = 0;
  for (uint32_t position = 0; position < candidates->size(); ++position) {
    const std::string_view row = format_.write(columns, position, rows_.arena);
    rows_.note(row);
    unchecked_bytes += row.size();
    if (unchecked_bytes >= kStretchBytes) {
      unchecked_bytes = 0;
      make_room();
    }
  }
  make_room();
}

void RunCollector::finish() {
  file_.reset();  // from now on it lasts as long as its runs do
  if (rows_.count > 0) {
    runs_.push_back({.entries = sort()});
  }
  promise(0);
}

void RunCollector::make_room() {
  if (should_trim()) {
    trim();
  }
  const bool is_large = rows_.bytes + (rows_.count * kSortBytesPerRow) > least_memory();
  promise(is_large ? bytes_to_sort() : 0);
  const MemoryBudget& budget = *current_budget();
  if (is_large && budget.used() + team_->promised_bytes > budget.limit()) {
    spill();
    promise(0);
  }
}

size_t RunCollector::least_memory() const {
  return current_budget()->limit() / kLeastMemoryShare / team_->workers;
}

// The first cutoff lets the input skip rows, so it is taken early if copying the rows is cheap.
bool RunCollector::should_trim() const {
  return rows_.count / 2 >= bound_ ||
         (rows_.count >= bound_ && cutoff_.empty() && rows_.bytes < least_memory());
}

// The arena may grow by a whole block for one row.
size_t RunCollector::bytes_to_sort() const {
  const size_t to_trim = bound_ == kUnknownCount ? 0 : rows_.bytes / 2;
  return (rows_.count * kSortBytesPerRow) + to_trim + rows_.arena.next_block_bytes();
}

void RunCollector::promise(size_t bytes) {
  const auto wanted = static_cast<int64_t>(bytes);
  if (wanted != promised_) {
    team_->promised_bytes += wanted - std::exchange(promised_, wanted);
  }
}

// No more than `bound_` entries, in the rows' arena.
std::span<const SortEntry> RunCollector::sort() {
  const std::span entries(rows_.arena.allocate<SortEntry>(rows_.count), rows_.count);
  auto entry = entries.begin();
  for (std::string_view stretch : rows_.stretches) {
    checkpoint();
    for (; !stretch.empty(); stretch.remove_prefix(RowFormat::size_of(stretch.data()))) {
      *entry++ = {0, stretch.data()};
    }
  }
  sort_rows(format_, entries, bound_);
  if (entries.size() < bound_) {
    return entries;
  }
  set_cutoff(entries[bound_ - 1].row);
  return entries.first(bound_);
}

void RunCollector::set_cutoff(const char* row) {
  // Rows that were let in under an earlier cutoff may come after the present one.
  if (!cutoff_.empty() && format_.compare(row, cutoff_.data()) >= 0) {
    return;
  }
  cutoff_ = RowFormat::bytes_of(row);
  if (threshold_ != nullptr) {
    const SortKey& key = format_.keys().front();
    tighten(*threshold_, key, RowFormat::value_of(row, key));
  }
}

void RunCollector::trim() {
  Rows kept;
  RunReader reader({.entries = sort()});
  while (const char* row = reader.next()) {
    kept.note(kept.arena.copy(RowFormat::bytes_of(row)));
  }
  rows_ = std::move(kept);
}

void RunCollector::spill() {
  if (file_ == nullptr) {
    file_ = std::make_shared<SpillFile>();
  }
  RunReader reader({.entries = sort()});
  RunWriter writer(file_);
  while (const char* row = reader.next()) {
    writer.add(row);
  }
  runs_.push_back(writer.finish());
  rows_ = Rows();
}

}  // namespace olap
