#include "engine/cube/tree_reading.h"

#include <algorithm>
#include <numeric>

#include "engine/runtime/job.h"
#include "engine/scan/segment_work.h"

namespace olap {
namespace {

// Fewer adjacent records than this are fetched sooner than their blocks are decoded.
constexpr uint32_t kLeastDecodedRecords = 256;

CodeRange codes_in_use(const CodeBook& book) {
  return {book.shape.nullable ? kNullCode : 1, book.max_code};
}

const uint8_t* test_codes(const uint32_t* codes, uint32_t size, const CodeSet& allowed,
                          Arena& arena) {
  // Up to this many ranges, a pass for each beats a search for each record.
  constexpr size_t kFewRanges = 8;
  auto* flags = arena.allocate<uint8_t>(size);
  if (allowed.ranges().size() > kFewRanges) {
    std::transform(codes, codes + size, flags, [&](uint32_t code) {
      return allowed.judge(CodeRange{code, code}) == Verdict::kAll;
    });
    return flags;
  }
  std::fill_n(flags, size, 0);
  for (const CodeRange& range : allowed.ranges()) {
    const auto first = static_cast<uint32_t>(range.first);
    const auto width = static_cast<uint32_t>(range.last - range.first);
    for (uint32_t row = 0; row < size; ++row) {
      flags[row] |= codes[row] - first <= width ? 1 : 0;
    }
  }
  return flags;
}

RecordBatch* keep_flagged(RecordBatch& batch, const uint8_t* flags) {
  const Positions positions = positions_of(flags, batch.size(), batch.arena());
  if (positions.size() == batch.size()) {
    return &batch;
  }
  return positions.empty() ? nullptr : &batch.subset(positions);
}

}  // namespace

std::unique_ptr<TreeReading> TreeReading::plan(const StoredTree& tree, const Demands& demands,
                                               std::span<const ColumnDemand* const> needed,
                                               std::span<const Target> targets, Arena& arena) {
  auto reading = std::make_unique<TreeReading>(demands);
  RecordColumns& columns = reading->columns_;
  columns.shapes = demands.shapes();
  columns.dimensions.resize(columns.shapes.size());
  columns.sources.reserve(targets.size());
  for (const Target& target : targets) {
    if (!reading->bind_target(tree, target)) {
      return nullptr;
    }
  }
  for (const ColumnDemand* demand : needed) {
    if (!reading->bind_dimension(tree, *demand, arena)) {
      return nullptr;
    }
  }
  columns.weights = tree.measure(StoredKind::kRows, -1);
  require_intact(columns.weights != nullptr && columns.weights->book().shape.range.min > 0 &&
                     columns.weights->book().shape.range.max <= tree.summary().row_count(),
                 "its counts of rows are not valid");
  reading->traversal_ = traverse(tree, reading->levels_);
  columns.origin = {new_origin_id(), reading->record_count()};
  return reading;
}

bool TreeReading::bind_target(const StoredTree& tree, const Target& target) {
  std::optional<TargetSource> source = find_source(target, tree);
  if (!source) {
    return false;
  }
  if (source->values == nullptr && target.column >= 0) {
    const int level = tree.level_of(target.column);
    columns_.dimensions[target.column] = tree.dimension(level, target.column);
    levels_[level].per_record = true;
  }
  columns_.sources.push_back(std::move(*source));
  return true;
}

bool TreeReading::bind_dimension(const StoredTree& tree, const ColumnDemand& demand, Arena& arena) {
  const int level = tree.level_of(demand.column);
  if (level < 0) {
    return false;
  }
  columns_.dimensions[demand.column] = tree.dimension(level, demand.column);
  const CodeBook& book = columns_.dimensions[demand.column]->book();
  const uint64_t fingerprint = tree.fingerprint(level);
  if (fingerprint != 0 && !demands_.matches(demand.column, fingerprint) &&
      !demand.buckets.passes(book, tree.bucket_bounds(level), arena)) {
    return false;
  }

  std::optional<CodeSet> allowed =
      demand.set != nullptr ? demand.set->to_codes(book) : std::nullopt;
  const bool has_set = allowed.has_value();
  for (const ValueFilter& filter : demand.filters) {
    if (!filter.in_set || !has_set) {
      if (!allowed) {
        allowed.emplace().add(codes_in_use(book));
      }
      allowed = filter_values(*filter.expression, demand.column, *allowed, arena);
    }
  }
  levels_[level].column = demand.column;
  levels_[level].per_record |= demand.per_record;
  if (allowed && allowed->judge(codes_in_use(book)) != Verdict::kAll) {
    levels_[level].allowed = std::move(allowed);
  }
  return true;
}

CodeSet TreeReading::filter_values(const Expression& filter, int column, const CodeSet& candidates,
                                   Arena& arena) const {
  const CodeBook& book = columns_.dimensions[column]->book();
  CodeSet passing;
  std::vector<uint32_t> codes;
  const auto test_collected = [&] {
    checkpoint();
    arena.reset();
    const Vector values = book.decode(codes, columns_.shapes[column], arena);
    const uint8_t* flags =
        filter.test(batch_of_one_column(columns_.shapes, values, codes.size(), arena));
    for (size_t i = 0; i < codes.size(); ++i) {
      if (flags[i] != 0) {
        passing.add({codes[i], codes[i]});
      }
    }
    codes.clear();
  };
  for (const CodeRange& range : candidates.ranges()) {
    for (uint64_t code = std::max(range.first, codes_in_use(book).first); code <= range.last;
         ++code) {
      codes.push_back(code);
      if (codes.size() == kBatchRows) {
        test_collected();
      }
    }
  }
  if (!codes.empty()) {
    test_collected();
  }
  return passing;
}

// A long range is read as a run, and short ones are gathered into a list.
StoredRows TreeReading::next_records(Arena& arena) {
  RowRanges& ranges = traversal_.records;
  if (RowRange& range = ranges[next_range_]; range.size() >= kLeastDecodedRecords) {
    const StoredRows run{range.begin, std::min(range.size(), kBatchRows)};
    range.begin += run.count;
    next_range_ += range.empty() ? 1 : 0;
    return run;
  }
  auto* list = arena.allocate<uint32_t>(std::min<uint64_t>(kBatchRows, record_count()));
  uint32_t count = 0;
  for (; next_range_ < ranges.size(); ++next_range_) {
    const RowRange& range = ranges[next_range_];
    if (range.size() >= kLeastDecodedRecords || count + range.size() > kBatchRows) {
      break;
    }
    std::iota(list + count, list + count + range.size(), range.begin);
    count += range.size();
  }
  return {.count = count, .list = list};
}

RecordBatch* TreeReading::filter_records(RecordBatch* batch, ScanCounters& counters) const {
  for (const LevelDemand& level : std::span(levels_).subspan(traversal_.unchecked_level)) {
    if (level.allowed && batch != nullptr) {
      counters.entries_in_filter += batch->size();
      batch = keep_flagged(*batch, test_codes(batch->codes(level.column), batch->size(),
                                              *level.allowed, batch->arena()));
    }
  }
  for (const ExpressionPtr& filter : demands_.record_filters()) {
    if (batch != nullptr) {
      counters.entries_in_filter += batch->size();
      batch = keep_flagged(*batch, filter->test(*batch));
    }
  }
  return batch;
}

void TreeReading::read(uint32_t segment_rows, Arena& arena, ScanCounters& counters,
                       const std::function<void(Batch&)>& take) {
  const auto columns_read =
      std::ssize(columns_.sources) + std::ranges::count(levels_, true, &LevelDemand::per_record);
  int64_t rows = 0;
  while (next_range_ < traversal_.records.size()) {
    checkpoint();
    arena.reset();
    RecordBatch* batch = &arena.create<RecordBatch>(columns_, next_records(arena), arena);
    if (batch = filter_records(batch, counters); batch != nullptr) {
      rows = std::reduce(batch->weights(), batch->weights() + batch->size(), rows);
      require_intact(rows <= segment_rows, "it has more rows than its segment");
      counters.entries_after_filter += columns_read * batch->size();
      take(*batch);
    }
  }
  ++counters.segments_started;
  counters.segments_matched += rows > 0 ? 1 : 0;
  ++counters.star_tree_segments;
  counters.star_tree_records += static_cast<int64_t>(record_count());
}

}  // namespace olap
