// Up to kBatchRows rows, whose columns are computed only when someone asks for them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "engine/values/code_book.h"
#include "engine/values/vector.h"

namespace olap {

// The segment, or other run of rows, that a batch comes from.
struct Origin {
  uint64_t id = 0;             // unique within a query; 0 for rows that have no codes
  uint64_t expected_rows = 0;  // an estimate of the rows that it yields in all
};

uint64_t new_origin_id();

// Belongs to one thread. All that it returns is valid until its operator's next batch.
class Batch {
 public:
  Batch(std::span<const Shape> shapes, uint32_t size, Arena& arena, Origin origin = {})
      : shapes_(shapes), size_(size), arena_(&arena), origin_(origin) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  virtual ~Batch() = default;

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }
  [[nodiscard]] const Origin& origin() const { return origin_; }
  // For whatever is computed from this batch.
  [[nodiscard]] Arena& arena() const { return *arena_; }

  // Asking twice does not compute twice.
  virtual Vector values(int column) = 0;

  // The book of a column whose codes fit 32 bits, or nullptr; the same for all batches of an
  // origin. The book's shape may be narrower than the column's.
  virtual const CodeBook* code_book(int /*column*/) { return nullptr; }
  // Keeps that book alive for longer than the batch.
  virtual std::shared_ptr<const CodeBook> hold_code_book(int /*column*/) { return nullptr; }
  // For a column that has a book.
  virtual const uint32_t* codes(int /*column*/) { return nullptr; }
  // The sum of those codes, if none is NULL's and that is found sooner than the codes.
  virtual std::optional<uint64_t> sum_of_codes(int /*column*/) { return std::nullopt; }

  // Bounds of the column's words, found without reading its rows.
  virtual WordRange bounds(int column) { return shapes_[column].range; }

  // A batch of those rows alone, in the arena. By default it gathers from this one.
  virtual Batch& subset(Positions positions);

  // The batch of the same rows to which this one only adds columns, or else itself.
  virtual Batch& base() { return *this; }

 private:
  std::span<const Shape> shapes_;
  uint32_t size_;
  Arena* arena_;
  Origin origin_;
};

// Those rows of `whole`, gathered into `arena`, so that taking many subsets does not fill its own.
Batch& gather_rows(Batch& whole, Positions positions, Arena& arena);

// A batch that computes each column at most once.
class CachingBatch : public Batch {
 public:
  CachingBatch(std::span<const Shape> shapes, uint32_t size, Arena& arena, Origin origin = {});

  Vector values(int column) final;

 private:
  virtual Vector compute(int column) = 0;

  Vector* known_;
};

// A batch of vectors that exist already.
class VectorBatch final : public Batch {
 public:
  VectorBatch(std::span<const Shape> shapes, const Vector* columns, uint32_t size, Arena& arena)
      : Batch(shapes, size, arena), columns_(columns) {}

  Vector values(int column) override { return columns_[column]; }

 private:
  const Vector* columns_;
};

}  // namespace olap
