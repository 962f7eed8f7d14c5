#include "engine/segment/segment_builder.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>
#include <unordered_map>

#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/segment/chunk.h"

namespace olap {
namespace {

// A segment of up to this many decompressed bytes is one chunk.
constexpr size_t kSingleChunkBytes = size_t{256} << 10;
// Smaller parts share chunks of up to this size; a larger one has its own.
constexpr size_t kSharedChunkBytes = size_t{64} << 10;

// Cuts parts into chunks and writes them.
class ChunkWriter {
 public:
  explicit ChunkWriter(std::span<const std::pair<PartId, Part>> parts) {
    size_t total = directory_size(1, parts.size());
    for (const auto& [id, part] : parts) {
      total += part.bytes.size();
    }
    for (const auto& [id, part] : parts) {
      if (total <= kSingleChunkBytes) {
        place(id, part.bytes, 0, directory_size(1, parts.size()) + inline_parts_.size());
        inline_parts_ += part.bytes;
      } else if (part.bytes.size() < kSharedChunkBytes) {
        add_shared(id, part.bytes);
      } else {
        add_alone(id, part.bytes);
      }
    }
    if (directory_size(chunks_.size(), parts.size()) > kMaxChunkBytes) {
      throw Error(sqlstate::kProgramLimit, "a segment has too many chunks",
                  "Lower the table's segment_size.");
    }
    hashes_.resize(chunks_.size());
    stored_sizes_.resize(chunks_.size());
  }

  // The first chunk comes last, since it holds the others' hashes.
  void write() {
    std::atomic<size_t> next{1};
    const auto workers = std::clamp<int>(chunks_.size() - 1, 1, settings().max_threads);
    run_parallel(workers, [&](int /*worker*/) {
      for (size_t chunk = next++; chunk < chunks_.size(); chunk = next++) {
        write_chunk(chunk);
      }
    });
    chunks_[0] = shared_.emplace_back(write_directory(hashes_, places_) + inline_parts_);
    write_chunk(0);
  }

  [[nodiscard]] ContentHash hash() const { return hashes_[0]; }
  [[nodiscard]] uint32_t chunk_count() const { return chunks_.size(); }
  [[nodiscard]] std::span<const PartPlace> places() const { return places_; }
  [[nodiscard]] int64_t stored_bytes() const {
    return static_cast<int64_t>(std::reduce(stored_sizes_.begin(), stored_sizes_.end()));
  }

  [[nodiscard]] int64_t decompressed_bytes() const {
    return std::transform_reduce(chunks_.begin(), chunks_.end(), int64_t{0}, std::plus(),
                                 [](std::string_view chunk) { return std::ssize(chunk); });
  }

  // Parts that share a chunk share its stored bytes in proportion.
  [[nodiscard]] uint32_t stored_bytes(const PartPlace& place) const {
    uint64_t stored = 0;
    uint64_t rest = place.size;
    for (size_t chunk = place.first_chunk; rest > 0; ++chunk) {
      const uint64_t taken = std::min(rest, chunks_[chunk].size());
      stored += stored_sizes_[chunk] * taken / chunks_[chunk].size();
      rest -= taken;
    }
    return std::min<uint64_t>(stored, std::numeric_limits<uint32_t>::max());
  }

 private:
  void place(PartId id, std::string_view bytes, size_t chunk, size_t offset) {
    if (bytes.size() > kMaxPartBytes) {
      throw Error(sqlstate::kProgramLimit, "a part of a segment is too large",
                  "Lower the table's segment_size.");
    }
    places_.push_back(
        {id, static_cast<uint32_t>(chunk), static_cast<uint32_t>(offset), bytes.size()});
  }

  void add_shared(PartId id, std::string_view bytes) {
    if (bytes.empty()) {
      place(id, bytes, 0, 0);
      return;
    }
    if (shared_.empty() || shared_.back().size() + bytes.size() > kSharedChunkBytes) {
      shared_.emplace_back();
      shared_chunk_ = chunks_.size();
      chunks_.emplace_back();
    }
    place(id, bytes, shared_chunk_, shared_.back().size());
    chunks_[shared_chunk_] = shared_.back() += bytes;
  }

  void add_alone(PartId id, std::string_view bytes) {
    place(id, bytes, chunks_.size(), 0);
    for (size_t offset = 0; offset < bytes.size(); offset += kMaxChunkBytes) {
      chunks_.push_back(bytes.substr(offset, kMaxChunkBytes));
    }
  }

  void write_chunk(size_t chunk) {
    const std::string stored = compress_chunk(chunks_[chunk]);
    hashes_[chunk] = hash_chunk(stored);
    stored_sizes_[chunk] = stored.size();
    OlapWriteChunk request{static_cast<uint32_t>(chunk), {stored.data(), stored.size()}};
    ask(OLAP_REQUEST_WRITE_CHUNK, &request);
  }

  std::vector<std::string_view> chunks_{1};
  std::string inline_parts_;
  std::deque<std::string> shared_;
  size_t shared_chunk_ = 0;
  std::vector<PartPlace> places_;
  std::vector<ContentHash> hashes_;
  std::vector<uint64_t> stored_sizes_;
};

ColumnSummary summarise(const OlapColumn& definition, const Column& column) {
  const CodeBook& book = column.book();
  ColumnSummary summary;
  summary.id = definition.id;
  summary.shape = book.shape;
  summary.null_count = column.null_count();
  summary.sorted = column.sorted();
  summary.term_version = definition.term_version;
  summary.storage.requested_indexes = definition.indexes;
  summary.storage.requested_encoding = definition.encoding;
  summary.storage.encodings = column.encodings();
  if (book.kind == CodeBook::Kind::kBytes && book.max_code > 0) {
    summary.min_bytes = book.bytes(1);
    summary.max_bytes = book.bytes(book.max_code);
    for (uint64_t code = 1; !book.ordered && code <= book.max_code; ++code) {
      checkpoint();
      summary.min_bytes = std::min(summary.min_bytes, book.bytes(code));
      summary.max_bytes = std::max(summary.max_bytes, book.bytes(code));
    }
  }
  return summary;
}

void add_stored_bytes(const ChunkWriter& chunks, std::span<ColumnSummary> columns) {
  std::unordered_map<uint32_t, ColumnSummary*> by_id;
  for (ColumnSummary& column : columns) {
    by_id[column.id] = &column;
  }
  for (const PartPlace& place : chunks.places()) {
    if (place.id.kind == PartKind::kColumn) {
      by_id.at(place.id.number)->storage.stored_bytes = chunks.stored_bytes(place);
    }
    for (const OlapIndexKind kind : kIndexKinds) {
      if (place.id.kind == part_kind_of(kind)) {
        ColumnSummary& column = *by_id.at(place.id.number);
        column.indexes |= kind;
        column.storage.index_bytes += chunks.stored_bytes(place);
      }
    }
  }
}

void add_stored_bytes(const ChunkWriter& chunks, std::span<OlapStarTreeSummary> trees) {
  for (const PartPlace& place : chunks.places()) {
    if (place.id.kind == PartKind::kStarTree) {
      trees[place.id.number].stored_bytes += chunks.stored_bytes(place);
    } else if (place.id.kind == PartKind::kStarTreeColumn) {
      trees[place.id.number >> kStarTreeColumnBits].stored_bytes += chunks.stored_bytes(place);
    }
  }
}

}  // namespace

SegmentBuilder::SegmentBuilder(const OlapTable& table, bool sealed)
    : table_(&table), sealed_(sealed), columns_(table.column_count) {}

void SegmentBuilder::add_column(int column, const Part& part) {
  columns_[column].emplace(part);
  add_part({PartKind::kColumn, table_->columns[column].id}, part);
}

void SegmentBuilder::add_part(PartId id, Part part) {
  const std::lock_guard lock(mutex_);
  parts_.emplace_back(id, std::move(part));
}

void SegmentBuilder::add_star_tree(BuiltStarTree tree) {
  const auto number = static_cast<uint32_t>(star_trees_.size());
  star_trees_.push_back(tree.summary);
  if (tree.description) {
    add_part({PartKind::kStarTree, number}, std::move(tree.description));
  }
  for (size_t column = 0; column < tree.columns.size(); ++column) {
    add_part(star_tree_column(number, column), std::move(tree.columns[column]));
  }
}

void SegmentBuilder::finish(uint32_t row_count, uint32_t partition) {
  // The same rows give the same bytes, whichever thread was first.
  std::ranges::sort(parts_, {}, [](const auto& entry) {
    return std::pair(entry.first.number, entry.first.kind);
  });
  ChunkWriter chunks(parts_);
  chunks.write();

  std::vector<ColumnSummary> columns(columns_.size());
  for (int position = 0; position < table_->column_count; ++position) {
    columns[position] = summarise(table_->columns[position], column(position));
  }
  add_stored_bytes(chunks, columns);
  add_stored_bytes(chunks, star_trees_);
  std::vector<uint32_t> sort_ids(sealed_ ? table_->sort_by_count : 0);
  for (size_t key = 0; key < sort_ids.size(); ++key) {
    sort_ids[key] = table_->columns[table_->sort_by[key]].id;
  }
  const bool partitioned = sealed_ && table_->partition_count > 0;
  const SummaryHeader header{
      .sealed = sealed_ ? uint8_t{1} : uint8_t{0},
      .row_count = row_count,
      .chunk_count = chunks.chunk_count(),
      .partition = partition,
      .partition_count = partitioned ? table_->partition_count : 0,
      .partition_column_id = partitioned ? table_->columns[table_->partition_column].id : 0,
      .hash = chunks.hash()};
  const std::string summary = write_summary(header, columns, sort_ids, star_trees_);

  OlapNewSegment request{{summary.data(), summary.size()},
                         sealed_,
                         row_count,
                         chunks.stored_bytes(),
                         chunks.decompressed_bytes(),
                         chunks.chunk_count(),
                         {},
                         {}};
  if (table_->time_column >= 0 && !columns[table_->time_column].shape.range.empty()) {
    const Shape& shape = columns[table_->time_column].shape;
    request.min_time = word_value(shape, shape.range.min);
    request.max_time = word_value(shape, shape.range.max);
  }
  ask(OLAP_REQUEST_ADD_SEGMENT, &request);
}

}  // namespace olap
