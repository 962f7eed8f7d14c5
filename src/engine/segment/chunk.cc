// The directory is a DirectoryHeader, the ContentHash of each chunk, and each part's PartPlace.
#include "engine/segment/chunk.h"

#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>

#include "engine/runtime/error.h"
#include "engine/runtime/raw_bytes.h"

namespace olap {
namespace {

constexpr int kCompressionLevel = 1;
constexpr std::array<char, 4> kMagic{'O', 'L', 'A', 'P'};

struct DirectoryHeader {
  std::array<char, 4> magic = kMagic;
  uint32_t version = kFormatVersion;
  uint32_t chunk_count = 0;
  uint32_t part_count = 0;
};

// Making a context costs more than a small chunk does, so each thread keeps its own. None is freed:
// threads last as long as the process, which glibc ends if it lacks the memory to note a
// destructor.
template <typename Context, Context* (*kCreate)()>
Context* thread_context() {
  thread_local Context* context = nullptr;
  if (context == nullptr) {
    context = kCreate();
  }
  return context != nullptr ? context : throw std::bad_alloc();
}

}  // namespace

std::string compress_chunk(std::string_view bytes) {
  std::string stored(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compressCCtx(thread_context<ZSTD_CCtx, ZSTD_createCCtx>(), stored.data(), stored.size(),
                        bytes.data(), bytes.size(), kCompressionLevel);
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) {
    throw std::bad_alloc();
  }
  if (ZSTD_isError(size) != 0) {
    throw Error(sqlstate::kInternal,
                std::string("could not compress a chunk: ") + ZSTD_getErrorName(size));
  }
  stored.resize(size);
  return stored;
}

size_t decompressed_size(std::string_view stored) {
  // zstd reports a fault as a huge size.
  const uint64_t size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  require_intact(size > 0 && size <= kMaxChunkBytes, "a chunk has no valid size");
  return size;
}

void decompress_chunk(std::string_view stored, std::span<char> out) {
  const size_t size = ZSTD_decompressDCtx(thread_context<ZSTD_DCtx, ZSTD_createDCtx>(), out.data(),
                                          out.size(), stored.data(), stored.size());
  require_intact(size == out.size(), "a chunk cannot be decompressed");
}

ContentHash hash_chunk(std::string_view stored) {
  const XXH128_hash_t hash = XXH3_128bits(stored.data(), stored.size());
  return {hash.low64, hash.high64};
}

size_t directory_size(size_t chunk_count, size_t part_count) {
  return sizeof(DirectoryHeader) + chunk_count * sizeof(ContentHash) +
         part_count * sizeof(PartPlace);
}

std::string write_directory(std::span<const ContentHash> hashes, std::span<const PartPlace> parts) {
  const DirectoryHeader header{.chunk_count = static_cast<uint32_t>(hashes.size()),
                               .part_count = static_cast<uint32_t>(parts.size())};
  std::string bytes;
  append_items(bytes, std::span(&header, 1));
  append_items(bytes, hashes);
  append_items(bytes, parts);
  return bytes;
}

Directory::Directory(const Part& first_chunk) {
  const std::string_view bytes = first_chunk.bytes;
  require_intact(bytes.size() >= sizeof(DirectoryHeader), "its directory is cut short");
  const auto* header = reinterpret_cast<const DirectoryHeader*>(bytes.data());
  require_intact(header->magic == kMagic && header->version == kFormatVersion,
                 "its directory has an unknown format");
  require_intact(bytes.size() >= directory_size(header->chunk_count, header->part_count),
                 "its directory is cut short");
  hashes_ = {reinterpret_cast<const ContentHash*>(header + 1), header->chunk_count};
  parts_ = {reinterpret_cast<const PartPlace*>(hashes_.data() + hashes_.size()),
            header->part_count};
}

std::optional<PartPlace> Directory::find(PartId id) const {
  const auto found = std::ranges::find(parts_, id, &PartPlace::id);
  if (found == parts_.end()) {
    return std::nullopt;
  }
  require_intact(found->size <= std::min(kMaxPartBytes, hashes_.size() * kMaxChunkBytes),
                 "a part is larger than its segment");
  return *found;
}

ContentHash Directory::hash(uint32_t chunk) const {
  require_intact(chunk < hashes_.size(), "a part lies outside its segment");
  return hashes_[chunk];
}

}  // namespace olap
