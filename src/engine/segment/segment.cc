#include "engine/segment/segment.h"

#include <algorithm>
#include <cstring>

#include "engine/runtime/job.h"
#include "engine/segment/chunk.h"
#include "engine/segment/file_cache.h"
#include "engine/segment/part_cache.h"

namespace olap {
namespace {

std::string read_chunk(int64_t segment_id, uint32_t number, ContentHash expected) {
  OlapReadChunk request{segment_id, number, {}};
  std::string stored;
  ask(OLAP_REQUEST_READ_CHUNK, &request, [&] {
    if (request.data.data != nullptr) {
      stored.assign(request.data.data, std::min(request.data.size, kMaxStoredChunkBytes + 1));
    }
  });
  if (stored.empty() || hash_chunk(stored) != expected) {
    throw Damage("chunk " + std::to_string(number) +
                 (stored.empty() ? " is missing" : " fails its checksum"));
  }
  return stored;
}

Part decompress(std::string_view stored) {
  Buffer buffer(decompressed_size(stored));
  decompress_chunk(stored, {buffer.data(), buffer.size()});
  return make_part(std::move(buffer));
}

// Fills the start of `out` from the chunk's bytes, from `offset` on. Returns how many it took.
size_t copy_from_chunk(std::string_view chunk, size_t offset, std::span<char> out) {
  require_intact(offset < chunk.size(), "a part lies outside its chunk");
  return chunk.copy(out.data(), out.size(), offset);
}

Part read_part(int64_t segment_id, const Part& first_chunk, const PartPlace& place) {
  const Directory directory(first_chunk);
  Buffer buffer(place.size);
  std::span<char> rest(buffer.data(), place.size);
  size_t offset = place.offset;
  for (uint32_t number = place.first_chunk; !rest.empty(); ++number, offset = 0) {
    if (number == 0) {
      rest = rest.subspan(copy_from_chunk(first_chunk.bytes, offset, rest));
      continue;
    }
    const std::string stored = read_chunk(segment_id, number, directory.hash(number));
    if (const size_t size = decompressed_size(stored); offset == 0 && size <= rest.size()) {
      decompress_chunk(stored, rest.first(size));
      rest = rest.subspan(size);
    } else {
      rest = rest.subspan(copy_from_chunk(decompress(stored).bytes, offset, rest));
    }
  }
  return make_part(std::move(buffer));
}

// A part that outlives its job must not stay charged to it.
Part copy_uncharged(std::string_view bytes) {
  void* copy = operator new (bytes.size() + kSimdPadding, std::align_val_t{kSectionAlignment});
  std::memcpy(copy, bytes.data(), bytes.size());
  return {{static_cast<const char*>(copy), bytes.size()},
          std::shared_ptr<void>(copy, [](void* memory) {
            operator delete (memory, std::align_val_t{kSectionAlignment});
          })};
}

PartKey key_of(const Summary& summary, PartId id) {
  return {summary.table().database, summary.table().relation, summary.header().hash, id};
}

// Operators size their arrays by the summary's shape, and index them by the column's words.
bool agree(const ColumnSummary& summary, const Column& column) {
  const Shape& left = summary.shape;
  const Shape& right = column.book().shape;
  return left.type == right.type && left.same_form(right) && left.range.min == right.range.min &&
         left.range.max == right.range.max && left.max_distinct == right.max_distinct &&
         left.max_length == right.max_length && summary.null_count == column.null_count() &&
         summary.sorted == column.sorted();
}

int position_of_owner(const OlapTable& table, PartId id) {
  for (int column = 0; column < table.column_count && id.kind < PartKind::kStarTree; ++column) {
    if (table.columns[column].id == id.number) {
      return column;
    }
  }
  return -1;
}

}  // namespace

// A part that a thread of this job is reading, or still holds. The process's cache takes only
// finished parts: a job can be suspended in mid-read while another runs.
struct Segment::Loading {
  Once once;
  std::shared_ptr<const LoadedPart> loaded;
};

std::shared_ptr<const Column> Segment::column(int column) const {
  const ColumnSummary expected = summary_.column(column);
  if (!expected.stored) {
    const OlapColumn& definition = summary_.table().columns[column];
    return std::make_shared<const Column>(
        encode_constant_column(definition.type, definition.missing, row_count()));
  }
  try {
    auto loaded = find_or_load({PartKind::kColumn, expected.id});
    require_intact(loaded->column.has_value(), "the directory does not list it");
    const Column* found = &*loaded->column;
    require_intact(found->row_count() == row_count() && agree(expected, *found),
                   "it differs from its summary");
    return {std::move(loaded), found};
  } catch (const Damage& damage) {
    summary_.corrupt(damage.what(), column);
  }
}

std::shared_ptr<const Column> Segment::other_column(PartId id) const {
  auto loaded = find_or_load(id);
  const Column* found = loaded->column ? &*loaded->column : nullptr;
  return {std::move(loaded), found};
}

Part Segment::part(PartKind kind, uint32_t number) const {
  try {
    const auto loaded = find_or_load({kind, number});
    return loaded->part ? Part{loaded->part.bytes, loaded} : Part{};
  } catch (const Damage& damage) {
    summary_.corrupt(damage.what(), position_of_owner(summary_.table(), {kind, number}));
  }
}

std::vector<PartId> Segment::part_ids() const {
  const Part first_chunk = part(PartKind::kDirectory, 0);
  std::vector<PartId> ids;
  try {
    std::ranges::transform(Directory(first_chunk).parts(), std::back_inserter(ids), &PartPlace::id);
  } catch (const Damage& damage) {
    summary_.corrupt(damage.what());
  }
  return ids;
}

std::shared_ptr<const LoadedPart> Segment::find_or_load(PartId id) const {
  if (cache_use_ != CacheUse::kBypass) {
    if (auto kept = find_kept_part(key_of(summary_, id))) {
      return kept;
    }
  }
  std::shared_ptr<Loading> loading;
  {
    const std::lock_guard lock(mutex_);
    auto& slot = loading_[static_cast<uint64_t>(id.kind) << 32 | id.number];
    loading = slot.lock();
    if (!loading) {
      slot = loading = std::make_shared<Loading>();
    }
    if (id.kind == PartKind::kDirectory && cache_use_ != CacheUse::kFill) {
      held_directory_ = loading;
    }
  }
  loading->once.run([&] { loading->loaded = load(id); });
  return {loading, loading->loaded.get()};
}

std::shared_ptr<const LoadedPart> Segment::load(PartId id) const {
  const PartKey key = key_of(summary_, id);
  const bool has_file = id.kind != PartKind::kDirectory && summary_.header().chunk_count > 1;
  const bool fill = cache_use_ == CacheUse::kFill;
  auto loaded = std::make_shared<LoadedPart>();
  Part mapped = has_file && cache_use_ != CacheUse::kBypass ? map_cached_part(key) : Part{};
  if (!mapped) {
    loaded->part = read_from_store(id);
    mapped = has_file && fill && loaded->part ? cache_part(key, loaded->part.bytes) : Part{};
  }

  loaded->mapped = static_cast<bool>(mapped);
  const bool keep = fill && (mapped || loaded->part.bytes.size() <= kMaxChunkBytes);
  if (mapped) {
    loaded->part = std::move(mapped);
  } else if (keep && loaded->part) {
    loaded->part = copy_uncharged(loaded->part.bytes);
  }
  if ((id.kind == PartKind::kColumn || id.kind == PartKind::kStarTreeColumn) && loaded->part) {
    loaded->column.emplace(loaded->part);
  }
  if (keep) {
    keep_part(key, loaded);
  }
  return loaded;
}

Part Segment::read_from_store(PartId id) const {
  if (id.kind == PartKind::kDirectory) {
    return decompress(read_chunk(summary_.segment_id(), 0, summary_.header().hash));
  }
  const auto first_chunk = find_or_load({PartKind::kDirectory, 0});
  const std::optional<PartPlace> place = Directory(first_chunk->part).find(id);
  return place ? read_part(summary_.segment_id(), first_chunk->part, *place) : Part{};
}

}  // namespace olap
