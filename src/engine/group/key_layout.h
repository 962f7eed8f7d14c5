// Group keys packed into the first words of a record, as tightly as their shapes allow.
//
// Equal keys give equal words, so 0 and -0, or 1.0 and 1.00, lose their difference. Long strings
// are blobs; a record that has any starts with the hash of its whole key.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/group/accumulator.h"
#include "engine/group/bit_field.h"

namespace olap {

// False if equal values of the shape can look different.
bool key_keeps_value(const Shape& shape);

class KeyLayout {
 public:
  explicit KeyLayout(std::span<const Shape> shapes);

  // Equal keys have the same plain words, and the same bytes in the blobs that follow them.
  [[nodiscard]] uint32_t plain_words() const { return plain_words_; }
  [[nodiscard]] uint32_t words() const { return plain_words_ + blob_count_; }
  // The low bits of a plain word that can be set.
  [[nodiscard]] uint32_t used_bits(uint32_t word) const { return placer_.used_bits(word); }
  [[nodiscard]] bool has_blobs() const { return blob_count_ > 0; }

  // Fills zeroed records, which lie `stride` words apart from records.base on.
  void pack(std::span<const Vector> keys, const States& records, uint32_t stride,
            Arena& scratch) const;
  void hash(const States& records, uint64_t* hashes) const;
  // For a key that keeps its value. Long strings stay in the records' blobs.
  Vector unpack(size_t key, const States& records, Arena& arena) const;

 private:
  struct Key {
    Shape shape;
    BitField null;
    BitField number;               // the word above its minimum, or a short string's length
    std::vector<BitField> pieces;  // a short string's bytes, 8 in each
    int32_t blob = -1;             // a long string's place among the blobs
  };
  class Writer;

  static void pack_words(const Key& key, const Vector& values, const Writer& out, Arena& scratch);
  void pack_bytes(const Key& key, const Vector& values, const Writer& out, Arena& scratch) const;
  void store_hashes(const States& records) const;
  const std::string_view* unpack_bytes(const Key& key, const States& records, Arena& arena) const;

  std::vector<Key> keys_;
  BitFieldPlacer placer_;
  uint32_t plain_words_ = 0;
  uint32_t blob_count_ = 0;
};

}  // namespace olap
