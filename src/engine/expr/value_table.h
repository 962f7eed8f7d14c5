// The values of a coding's numbers, each computed once and shared by all threads.
#pragma once

#include <atomic>
#include <mutex>

#include "engine/expr/node.h"
#include "engine/expr/sweep.h"

namespace olap {

class ValueTable {
 public:
  // Computes only the numbers that occur, unless `eager`: then all from `first` on, in order.
  ValueTable(const Coding& coding, const Shape& shape, bool eager, uint32_t first);

  static size_t memory(uint32_t size, const Shape& shape);

  // Makes sure of the values of these numbers. False once they take too much memory.
  bool fill(const uint32_t* numbers, Rows rows);

  // Of numbers that were filled.
  [[nodiscard]] Vector values(const uint32_t* numbers, Rows rows) const;
  [[nodiscard]] Truth truth(const uint32_t* numbers, Rows rows) const;

 private:
  // Bits of a number's state. A boolean has no other value.
  static constexpr uint8_t kTrue = 1;
  static constexpr uint8_t kNull = 2;
  static constexpr uint8_t kKnown = 4;

  void fill_missing(const uint32_t* numbers, Rows rows);
  void compute(std::span<const uint32_t> numbers, Arena& arena);
  [[nodiscard]] uint8_t state(uint32_t number) const {
    return std::atomic_ref(states_.as<uint8_t>()[number]).load(std::memory_order_acquire);
  }
  [[nodiscard]] const uint8_t* nulls(const uint32_t* numbers, Rows rows) const;

  const Coding* coding_;
  Shape shape_;
  std::optional<Sweep> sweep_;
  Buffer states_;
  Buffer values_;
  std::atomic<uint32_t> unknown_count_;
  std::atomic<bool> has_nulls_{false};
  std::atomic<bool> is_full_{false};
  std::mutex mutex_;  // for writing
  Arena text_;
};

}  // namespace olap
