// The join operator.
#pragma once

#include <functional>
#include <memory>

#include "engine/join/probe.h"
#include "engine/values/operator.h"

namespace olap {

class Join : public Operator {
 public:
  [[nodiscard]] std::span<const Shape> shapes() const final { return setup_.shapes; }
  [[nodiscard]] uint64_t max_rows() const final;

  // True if, before open(), it can join batches that stand for rows which its input leaves out.
  [[nodiscard]] virtual bool takes_records() const { return false; }
  // Gives `take` the joined rows, whose base() is a subset of that of `records`.
  virtual void join_records(int /*worker*/, Batch& /*records*/,
                            const std::function<void(Batch&)>& /*take*/) {}

 protected:
  Join(std::unique_ptr<Operator> input, const OlapJoin& plan, std::unique_ptr<Side> side);

  [[nodiscard]] Operator& input() const { return *input_; }
  [[nodiscard]] const JoinSetup& setup() const { return setup_; }

 private:
  std::unique_ptr<Side> side_;  // outlives the input, whose filters borrow its keys
  std::unique_ptr<Operator> input_;
  JoinSetup setup_;
};

// `plan` must outlive the result.
std::unique_ptr<Join> make_join(std::unique_ptr<Operator> input, const OlapJoin& plan,
                                std::unique_ptr<Side> side);

}  // namespace olap
