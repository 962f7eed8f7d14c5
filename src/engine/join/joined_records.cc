#include "engine/join/joined_records.h"

#include <utility>

#include "engine/cube/cube.h"

namespace olap {
namespace {

class JoinedRecords final : public Preaggregation {
 public:
  JoinedRecords(std::unique_ptr<Preaggregation> records, std::vector<BuiltJoin> joins)
      : records_(std::move(records)), joins_(std::move(joins)) {}

  void connect(const StateBuilder::Part& part, const OlapAggregate* aggregate,
               Feed& records) override {
    records_->connect(part, aggregate, records);
  }

  void run(const Consumer& consume) override {
    records_->run([&](int worker, Batch& records) { pass(joins_, worker, records, consume); });
  }

 private:
  static void pass(std::span<const BuiltJoin> joins, int worker, Batch& records,
                   const Consumer& consume) {
    if (joins.empty()) {
      consume(worker, records);
      return;
    }
    joins.front().join->join_records(
        worker, records, [&](Batch& joined) { pass(joins.subspan(1), worker, joined, consume); });
  }

  std::unique_ptr<Preaggregation> records_;
  std::vector<BuiltJoin> joins_;
};

}  // namespace

std::unique_ptr<Preaggregation> make_joined_cube(Scan& scan, const OlapScan& source,
                                                 std::vector<BuiltJoin> joins,
                                                 const OlapGrouping& grouping) {
  // What a join reads must be a dimension, just as a key must.
  std::vector<const OlapExpr*> read(grouping.keys.items, grouping.keys.items + grouping.keys.count);
  for (const auto& [plan, join] : joins) {
    if (!join->takes_records()) {
      return nullptr;
    }
    for (const OlapExprList& list : {plan->keys, plan->conditions}) {
      read.insert(read.end(), list.items, list.items + list.count);
    }
  }
  OlapGrouping demanded = grouping;
  demanded.keys = {read.data(), static_cast<int>(read.size())};
  std::unique_ptr<Preaggregation> cube = make_cube(scan, source, demanded);
  if (cube == nullptr || joins.empty()) {
    return cube;
  }
  return std::make_unique<JoinedRecords>(std::move(cube), std::move(joins));
}

}  // namespace olap
