// The values of a coding's numbers, each computed once and shared by all threads.
#pragma once

#include <memory>

#include "engine/expr/node.h"

namespace olap {

// A coding whose values take work to compute.
class ComputedCoding : public Coding {
 public:
  [[nodiscard]] virtual const Shape& shape() const = 0;
  // Lower numbers stand for no value, and occur only in a damaged segment.
  [[nodiscard]] virtual uint32_t first() const = 0;
  // decode(), for a boolean.
  virtual Truth decide(std::span<const uint32_t> numbers, Arena& arena) const = 0;
  // Of consecutive numbers: the first, and each whose value may differ from the one before it.
  virtual Positions changes(std::span<const uint32_t> run, Arena& arena) const = 0;
};

class ValueTable {
 public:
  ValueTable() = default;
  ValueTable(const ValueTable&) = delete;
  ValueTable& operator=(const ValueTable&) = delete;
  virtual ~ValueTable() = default;

  // Makes sure of the values of these numbers. False once they take too much memory.
  virtual bool fill(const uint32_t* numbers, Rows rows) = 0;

  // Of numbers that were filled: the one for booleans, and the other for any other type.
  [[nodiscard]] virtual Truth truth(const uint32_t* numbers, Rows rows) const = 0;
  [[nodiscard]] virtual Vector values(const uint32_t* numbers, Rows rows) const = 0;
};

// Computes only the numbers that occur; or, with `sweep`, all of them in order, which must not
// fail. nullptr if there is no memory for the table.
std::unique_ptr<ValueTable> make_value_table(const ComputedCoding& coding, bool sweep);

}  // namespace olap
