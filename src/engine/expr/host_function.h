// A function that PostgreSQL computes, once for each distinct tuple of arguments.
#pragma once

#include <memory>
#include <shared_mutex>
#include <span>
#include <vector>

#include "engine/expr/node.h"
#include "engine/expr/tuple_set.h"

namespace olap {

// Whether a cache that can be done without may hold this many bytes.
bool cache_may_hold(size_t bytes);

// Remembers its results for the whole query, as far as memory allows. Thread-safe.
class HostFunction {
 public:
  // Is host function `expr.index`.
  HostFunction(const OlapExpr& expr, std::span<const NodePtr> arguments);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // `arguments` has a vector for each.
  Vector call(const Vector* arguments, Rows rows) const;
  // `result` with the flagged rows replaced by the function's values.
  Vector patch(const Vector& result, const uint8_t* flags, const Vector* arguments,
               Rows rows) const;

 private:
  // Rows of arguments, with their hashes.
  struct Tuples {
    const OlapValue* values;
    const uint32_t* hashes;
    uint32_t count;
  };

  // Fills in the results that are known, and returns the other rows.
  Positions recall(Tuples tuples, Arena& arena, OlapValue* results) const;
  // Fills in the results of those rows.
  void compute(Tuples tuples, Positions rows, Arena& arena, OlapValue* results) const;
  const OlapValue* ask_host(Tuples tuples, Arena& arena) const;
  void remember(Tuples tuples, const OlapValue* results) const;

  int index_;
  Shape shape_;
  std::vector<Shape> argument_shapes_;
  mutable std::shared_mutex mutex_;
  mutable TupleSet memo_;
};

using HostFunctionPtr = std::shared_ptr<const HostFunction>;

NodePtr make_call(HostFunctionPtr function, std::vector<NodePtr> arguments);

}  // namespace olap
