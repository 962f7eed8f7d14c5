#include "engine/query/unnest.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

using Elements = std::span<const OlapValue>;

// The elements of the arrays that one worker has met.
class ElementMemo {
 public:
  // One list for each row. A NULL array has none. Valid until the next call.
  void look_up(int function, const Vector& arrays, uint32_t size, std::vector<Elements>& lists) {
    constexpr size_t kEntryBytes = 64;
    const size_t allowed = current_budget()->limit() / 8 / settings().max_threads;
    if (bytes_.used() + known_.size() * kEntryBytes > allowed) {
      known_.clear();
      bytes_.reset();
    }
    std::vector<const Elements*> entries(size);
    std::vector<OlapValue> unknown;
    for (uint32_t row = 0; row < size; ++row) {
      if (!arrays.is_null(row)) {
        auto found = known_.find(arrays.bytes()[row]);
        if (found == known_.end()) {
          found = known_.emplace(bytes_.copy(arrays.bytes()[row]), Elements()).first;
          unknown.push_back(bytes_value(found->first));
        }
        entries[row] = &found->second;
      }
    }
    if (!unknown.empty()) {
      learn(function, unknown);
    }
    lists.resize(size);
    std::ranges::transform(entries, lists.begin(),
                           [](const Elements* entry) { return entry ? *entry : Elements(); });
  }

 private:
  void learn(int function, const std::vector<OlapValue>& arrays) {
    OlapEvaluate request{function, arrays.data(), 1, arrays.size(), nullptr, nullptr, false};
    ask(OLAP_REQUEST_EVALUATE, &request, [&] {
      const size_t total = request.ends[arrays.size() - 1];
      auto* elements = bytes_.allocate<OlapValue>(total);
      std::transform(request.results, request.results + total, elements, [&](OlapValue value) {
        return value.kind == OLAP_VALUE_BYTES ? bytes_value(bytes_.copy(bytes_of(value))) : value;
      });
      for (size_t i = 0, start = 0; i < arrays.size(); start = request.ends[i++]) {
        known_[bytes_of(arrays[i])] = {elements + start, elements + request.ends[i]};
      }
    });
  }

  std::unordered_map<std::string_view, Elements> known_;
  Arena bytes_;
};

// The input's rows, repeated, and their elements. It has an arena of its own, because one batch of
// the input may become any number of these.
class UnnestedBatch final : public CachingBatch {
 public:
  UnnestedBatch(std::span<const Shape> shapes, Batch& input, Positions rows,
                const OlapValue* elements, Arena& arena)
      : CachingBatch(shapes, static_cast<uint32_t>(rows.size()), arena),
        input_(input),
        rows_(rows),
        elements_(elements) {}

 private:
  Vector compute(int column) override {
    const Shape& shape = shapes()[column];
    return static_cast<size_t>(column) + 1 == shapes().size()
               ? from_values(elements_, 1, shape, size(), arena())
               : gather(input_.values(column), shape.form, rows_, arena());
  }

  Batch& input_;
  Positions rows_;
  const OlapValue* elements_;
};

class Unnest final : public Operator {
 public:
  Unnest(std::unique_ptr<Operator> input, const OlapExpr& call)
      : input_(std::move(input)),
        function_(call.index),
        shapes_(input_->shapes().begin(), input_->shapes().end()) {
    if (call.arg_count != 1 || widest_shape(call.args[0]->type).form != Form::kBytes) {
      throw Error(sqlstate::kInternal, "a set-returning call needs exactly one array");
    }
    array_ = compile(*call.args[0], input_->shapes());
    shapes_.push_back(widest_shape(call.type));
  }

  [[nodiscard]] std::span<const Shape> shapes() const override { return shapes_; }
  [[nodiscard]] uint64_t max_rows() const override { return kUnknownCount; }

  int open() override {
    cursors_ = std::vector<Cursor>(input_->open());
    return static_cast<int>(cursors_.size());
  }

  Batch* next(int worker) override {
    Cursor& cursor = cursors_[worker];
    checkpoint();
    for (;;) {
      if (Batch* batch = continue_batch(cursor)) {
        return batch;
      }
      cursor.input = input_->next(worker);
      if (cursor.input == nullptr) {
        return nullptr;
      }
      cursor.memo.look_up(function_, array_->evaluate(*cursor.input), cursor.input->size(),
                          cursor.lists);
      cursor.row = 0;
    }
  }

 private:
  struct alignas(kCacheLineBytes) Cursor {
    ElementMemo memo;
    Batch* input = nullptr;
    std::vector<Elements> lists;  // what is left of each row's elements
    size_t row = 0;
    Arena arena;
  };

  Batch* continue_batch(Cursor& cursor) const {
    cursor.arena.reset();
    auto* rows = cursor.arena.allocate<uint16_t>(kBatchRows);
    auto* elements = cursor.arena.allocate<OlapValue>(kBatchRows);
    size_t size = 0;
    while (cursor.row < cursor.lists.size() && size < kBatchRows) {
      Elements& list = cursor.lists[cursor.row];
      const size_t count = std::min(list.size(), kBatchRows - size);
      std::fill_n(rows + size, count, cursor.row);
      std::copy_n(list.begin(), count, elements + size);
      size += count;
      list = list.subspan(count);
      cursor.row += list.empty() ? 1 : 0;
    }
    return size == 0 ? nullptr
                     : &cursor.arena.create<UnnestedBatch>(
                           shapes_, *cursor.input, Positions(rows, size), elements, cursor.arena);
  }

  std::unique_ptr<Operator> input_;
  int function_;
  ExpressionPtr array_;
  std::vector<Shape> shapes_;
  std::vector<Cursor> cursors_;
};

}  // namespace

std::unique_ptr<Operator> make_unnest(std::unique_ptr<Operator> input, const OlapExpr& call) {
  return std::make_unique<Unnest>(std::move(input), call);
}

}  // namespace olap
