// Chunks: what the shim stores. Each is one zstd frame, and the first starts with the directory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/segment/part.h"
#include "engine/segment/summary.h"

namespace olap {

inline constexpr size_t kMaxStoredChunkBytes = size_t{1} << 20;
// Leaves room for the frame around bytes that do not compress.
inline constexpr size_t kMaxChunkBytes = kMaxStoredChunkBytes - 256;
inline constexpr uint64_t kMaxPartBytes = uint64_t{8} << 30;

std::string compress_chunk(std::string_view bytes);
// These two throw Damage. `out` has room for the size.
size_t decompressed_size(std::string_view stored);
void decompress_chunk(std::string_view stored, std::span<char> out);

ContentHash hash_chunk(std::string_view stored);

// A part starts at `offset` of its first chunk's decompressed bytes, and goes on in the next ones.
struct PartPlace {
  PartId id;
  uint32_t first_chunk = 0;
  uint32_t offset = 0;
  uint64_t size = 0;
};
static_assert(sizeof(PartPlace) == 24, "segments store it");

size_t directory_size(size_t chunk_count, size_t part_count);
// `hashes` has one for each chunk; that of the first is not used.
std::string write_directory(std::span<const ContentHash> hashes, std::span<const PartPlace> parts);

// A view of the first chunk's decompressed bytes. Throws Damage.
class Directory {
 public:
  explicit Directory(const Part& first_chunk);

  [[nodiscard]] std::optional<PartPlace> find(PartId id) const;
  [[nodiscard]] std::span<const PartPlace> parts() const { return parts_; }
  [[nodiscard]] ContentHash hash(uint32_t chunk) const;

 private:
  std::span<const ContentHash> hashes_;
  std::span<const PartPlace> parts_;
};

}  // namespace olap
