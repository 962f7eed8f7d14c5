#include "engine/expr/time_call.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "engine/expr/derived.h"
#include "engine/expr/grains.h"
#include "engine/expr/host_function.h"

namespace olap {
namespace {

// The first time of the argument's grain.
class GrainStart final : public Node {
 public:
  GrainStart(const NodePtr& time, Grains grains)
      : Node(shape_for(time->shape(), grains), time->traits()),
        time_(time),
        grains_(std::move(grains)) {}

  // True if every time is in a numbered grain.
  [[nodiscard]] bool is_numbered() const { return covers(grains_, time_->shape().range); }
  [[nodiscard]] const Grains& grains() const { return grains_; }

  Vector evaluate(Batch& batch) const override {
    const Rows rows(batch);
    const Vector times = time_->evaluate(batch);
    const Vector starts{grains_.starts(numbers(times, batch), rows), times.nulls};
    if (is_numbered()) {
      return starts;
    }
    Patchwork result(rows, Form::kInteger, times);
    result.blend(rows.within(times.words(), grains_.range()), starts);
    return result.result();
  }

  CodingPtr coding(Batch& /*batch*/) const override {
    const bool fits = grains_.count() < std::numeric_limits<int32_t>::max();
    return is_numbered() && fits ? share(coding_) : nullptr;
  }

 private:
  class GrainCoding final : public Coding {
   public:
    explicit GrainCoding(const GrainStart& node) : node_(&node) {}

    [[nodiscard]] uint32_t size() const override { return node_->grains_.count() + 1; }
    [[nodiscard]] bool is_universal() const override { return true; }

    const uint32_t* encode(Batch& batch) const override {
      const Vector times = node_->time_->evaluate(batch);
      auto* out = Rows(batch).allocate<uint32_t>();
      kernels().number_words(node_->numbers(times, batch), times.nulls, 0, size() - 1, batch.size(),
                             out);
      return out;
    }

    Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override {
      const Rows rows(numbers.size(), arena);
      const int64_t* words = rows.generate<int64_t>([=](uint32_t row) { return numbers[row]; });
      return {node_->grains_.starts(words, rows),
              node_->shape().nullable ? rows.within(words, {0, 0}) : nullptr};
    }

   private:
    const GrainStart* node_;
  };

  static bool covers(const Grains& grains, WordRange times) {
    return times.empty() || (grains.range().min <= times.min && times.max <= grains.range().max);
  }

  static Shape shape_for(Shape shape, const Grains& grains) {
    if (!shape.range.empty()) {
      shape.range.min = std::min(shape.range.min, grains.start(1));
    }
    return shape;
  }

  const int64_t* numbers(const Vector& times, Batch& batch) const {
    const std::optional<int> column = time_->as_input();
    const WordRange bounds = column && !grains_.is_even() ? batch.bounds(*column) : grains_.range();
    return grains_.numbers(times.words(), bounds, Rows(batch));
  }

  NodePtr time_;
  Grains grains_;
  GrainCoding coding_{*this};
};

// Adds to each time what the call adds to the start of its grain.
NodePtr make_shifted(const OlapExpr& expr, const NodePtr& time) {
  const std::array<Shape, 1> shapes{time->shape()};
  const NodePtr own_time = make_input(0, shapes[0]);
  const NodePtr start =
      std::make_shared<GrainStart>(own_time, Grains(*expr.grain, shapes[0].range));
  const NodePtr key = make_input(0, start->shape());
  const NodePtr call = make_call(std::make_shared<HostFunction>(expr, std::span(&key, 1)), {key});
  const auto subtract = [](const Operands& in) {
    return in.zip(kernels().subtract, in.first.words(), in.second.words());
  };
  const NodePtr shift =
      derive_from_key(make_strict(widest_shape(OLAP_INT64), {}, {call, key}, subtract), start);
  return make_strict(widest_shape(expr.type), shift->traits(), {time}, [=](const Operands& in) {
    VectorBatch times(shapes, &in.first, in.size(), in.arena());
    return in.zip(kernels().add, in.first.words(), shift->evaluate(times).words());
  });
}

}  // namespace

NodePtr make_time_call(const OlapExpr& expr, const NodePtr& time) {
  const OlapGrain& grain = *expr.grain;
  if (grain.result == OLAP_GRAIN_SHIFTED) {
    return make_shifted(expr, time);
  }
  const auto start = std::make_shared<GrainStart>(time, Grains(grain, time->shape().range));
  if (grain.result == OLAP_GRAIN_START && start->is_numbered() && start->grains().is_even() &&
      start->grains().start(1) > grain.min) {
    return start;
  }
  const NodePtr key = make_input(0, start->shape());
  const auto function = std::make_shared<HostFunction>(expr, std::span(&key, 1));
  return derive_from_key(make_call(function, {key}), start);
}

}  // namespace olap
