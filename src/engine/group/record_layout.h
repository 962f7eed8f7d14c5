// A record is a group's packed key followed by its state. Records are all that tables, partitions
// and spill files hold, and two with one key can always be merged.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/group/key_layout.h"
#include "engine/group/state_layout.h"

namespace olap {

struct RecordLayout {
  RecordLayout(std::span<const Shape> key_shapes, StateLayout states)
      : key(key_shapes), state(std::move(states)), words(key.words() + state.words()) {
    for (uint32_t word = key.plain_words(); word < key.words(); ++word) {
      blob_words.push_back(word);
    }
    for (const uint32_t word : state.blob_words()) {
      blob_words.push_back(key.words() + word);
    }
  }

  [[nodiscard]] States states_of(const States& records) const {
    return records.from_word(key.words());
  }

  KeyLayout key;
  StateLayout state;
  uint32_t words;
  std::vector<uint32_t> blob_words;
};

}  // namespace olap
