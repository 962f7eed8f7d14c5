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
  HostFunction(int index, OlapType result, std::span<const NodePtr> arguments);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // `arguments` has a vector for each.
  Vector call(const Vector* arguments, Rows rows) const;
  // `result` with the flagged rows replaced by the function's values.
  Vector patch(const Vector& result, const uint8_t* flags, const Vector* arguments,
               Rows rows) const;

 private:
  // Fills in the results that are known, and returns the other rows.
  Positions recall(const OlapValue* tuples, Rows rows, OlapValue* results) const;
  const OlapValue* ask_host(const TupleSet& tuples, Arena& arena) const;
  void remember(const TupleSet& tuples, const OlapValue* results) const;

  int index_;
  Shape shape_;
  std::vector<Shape> argument_shapes_;
  mutable std::shared_mutex mutex_;
  mutable TupleSet memo_;
};

using HostFunctionPtr = std::shared_ptr<const HostFunction>;

NodePtr make_call(HostFunctionPtr function, std::vector<NodePtr> arguments);

}  // namespace olap
