// All the values of each group, for exact percentiles, in bounded memory.
//
// A group's state is two blobs: its latest values, and the places of its earlier ones, which have
// moved in chunks to a store that all groups share, and from there to a file when memory is short.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>

#include "engine/group/accumulator.h"
#include "engine/runtime/spill_file.h"

namespace olap {

class ValueList final : public Accumulator {
 public:
  explicit ValueList(const Shape& input) : input_(input) {}

  [[nodiscard]] uint32_t words() const override { return 2; }
  [[nodiscard]] bool holds_blobs() const override { return true; }
  void add(const States& groups, const Vector& values, Arena& scratch) const override;
  void merge(const States& into, const States& from) const override;

  // Calls `visit` with pieces that together hold the group's values: words, or for kBytes a
  // uint32 size before each value. A piece is valid during its call.
  void read(const int64_t* state, const std::function<void(std::string_view)>& visit) const;

 private:
  struct Chunk {
    const char* memory;  // nullptr if it is in the file
    uint64_t file_offset;
    uint64_t size;
  };

  void append(int64_t* state, std::string_view bytes, Arena& blobs) const;
  Chunk store(std::string_view bytes) const;

  Shape input_;
  mutable std::mutex mutex_;  // guards what follows
  mutable Arena stored_;
  mutable std::optional<SpillFile> file_;
};

}  // namespace olap
