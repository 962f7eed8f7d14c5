// Runs expressions over columns in memory, with C++ functions in place of PostgreSQL's.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "engine/expr/expression.h"
#include "unit/sort/table_source.h"
#include "unit/support/memory_store.h"
#include "unit/support/stored_values.h"

namespace olap::test {

inline OlapValue whole(int64_t integer) {
  return word_value({}, integer);
}

class Workbench {
 public:
  // Gives a row's results; all but a zone give one.
  using Host = std::function<std::vector<OlapValue>(const OlapValue* arguments)>;

  // A column of text is coded by a sorted dictionary, and any other is not coded.
  const OlapExpr* column(OlapType type, std::vector<OlapValue> values) {
    Column& column = columns_.emplace_back(Column{std::move(values)});
    Shape shape = shape_of(type, column.values[0]);
    for (const OlapValue& value : column.values) {
      shape = unite(shape, shape_of(type, value));
    }
    shapes_.push_back(shape);
    if (type == OLAP_TEXT) {
      column.dictionary = std::make_shared<Dictionary>(SourceColumn{shape, column.values});
    }
    return with(node(OLAP_EXPR_INPUT, type, {}), &OlapExpr::index, int(shapes_.size() - 1));
  }

  const OlapExpr* texts(const std::vector<std::string>& texts) {
    std::vector<OlapValue> values;
    for (const std::string& value : texts) {
      values.push_back(value == "NULL" ? OlapValue{} : text(value)->value);
    }
    return column(OLAP_TEXT, values);
  }

  OlapExpr* node(OlapExprKind kind, OlapType type, std::vector<const OlapExpr*> arguments) {
    const auto& kept = arguments_.emplace_back(std::move(arguments));
    OlapExpr& expr = nodes_.emplace_back();
    expr.kind = kind;
    expr.type = type;
    expr.args = kept.data();
    expr.arg_count = static_cast<int>(kept.size());
    expr.utf8 = true;
    return &expr;
  }

  template <typename T>
  static OlapExpr* with(OlapExpr* expr, T OlapExpr::*field, std::type_identity_t<T> value) {
    expr->*field = value;
    return expr;
  }

  OlapExpr* constant(OlapType type, OlapValue value) {
    return with(node(OLAP_EXPR_CONSTANT, type, {}), &OlapExpr::value, value);
  }
  OlapExpr* integer(int64_t value) { return constant(OLAP_INT32, whole(value)); }
  OlapExpr* text(const std::string& value) {
    return constant(OLAP_TEXT, bytes_value(texts_.emplace_back(value)));
  }
  OlapExpr* function(OlapFunction function, OlapType type, std::vector<const OlapExpr*> arguments) {
    return with(node(OLAP_EXPR_FUNCTION, type, std::move(arguments)), &OlapExpr::function,
                function);
  }
  OlapExpr* compare(const OlapExpr* left, OlapComparison comparison, const OlapExpr* right) {
    return with(node(OLAP_EXPR_COMPARE, OLAP_BOOL, {left, right}), &OlapExpr::comparison,
                comparison);
  }
  int add_host(Host host) {
    hosts_.push_back(std::move(host));
    return static_cast<int>(hosts_.size() - 1);
  }
  OlapExpr* call(OlapType type, std::vector<const OlapExpr*> arguments, Host host) {
    return with(node(OLAP_EXPR_CALL, type, std::move(arguments)), &OlapExpr::index,
                add_host(std::move(host)));
  }

  struct Outcome {
    Shape shape;
    bool can_fail = false;
    std::vector<OlapValue> values;   // without their bytes
    std::vector<std::string> texts;  // as identify() gives them
    uint32_t coding_size = 0;        // 0 if there is no coding
    bool coding_is_universal = false;
  };

  // Two workers share the rows, as two origins. With `by_coding` the values come from decode().
  Outcome run(const OlapExpr* expr, bool by_coding = false) {
    const size_t rows = columns_[0].values.size();
    Outcome outcome{{}, false, std::vector<OlapValue>(rows), std::vector<std::string>(rows)};
    const auto body = [&] {
      const ExpressionPtr compiled = compile(*expr, shapes_);
      outcome.shape = compiled->shape();
      outcome.can_fail = compiled->can_fail();
      run_parallel(2, [&](int worker) {
        for (size_t first = worker * kRowsAtOnce; first < rows; first += 2 * kRowsAtOnce) {
          Arena arena;
          Slice batch(*this, first, std::min<size_t>(kRowsAtOnce, rows - first), arena);
          record(*compiled, batch, by_coding, first, outcome);
        }
      });
    };
    MemoryStore().run(make_job(body), [this](const OlapRequest& request) { serve(request); });
    return outcome;
  }

  size_t host_rows = 0;

 private:
  static constexpr size_t kRowsAtOnce = 1001;

  struct Column {
    std::vector<OlapValue> values;
    std::shared_ptr<Dictionary> dictionary{};
  };

  class Slice final : public Batch {
   public:
    Slice(const Workbench& bench, size_t first, uint32_t size, Arena& arena)
        : Batch(bench.shapes_, size, arena,
                {1 + first * 2 / bench.columns_[0].values.size(), bench.columns_[0].values.size()}),
          columns_(bench.columns_),
          first_(first) {}

    Vector values(int column) override {
      return from_values(&columns_[column].values[first_], 1, shapes()[column], size(), arena());
    }
    const CodeBook* code_book(int column) override { return hold_code_book(column).get(); }
    std::shared_ptr<const CodeBook> hold_code_book(int column) override {
      const auto& dictionary = columns_[column].dictionary;
      return {dictionary, dictionary ? &dictionary->book() : nullptr};
    }
    const uint32_t* codes(int column) override {
      auto* codes = arena().allocate<uint32_t>(size());
      for (uint32_t row = 0; row < size(); ++row) {
        const OlapValue& value = columns_[column].values[first_ + row];
        codes[row] =
            value.kind == OLAP_VALUE_NULL ? 0 : code_book(column)->lower_bound(bytes_of(value));
      }
      return codes;
    }

   private:
    const std::deque<Column>& columns_;
    size_t first_;
  };

  static void record(const Expression& compiled, Batch& batch, bool by_coding, size_t first,
                     Outcome& outcome) {
    const auto coding = by_coding ? compiled.coding(batch) : nullptr;
    if (coding != nullptr && first == 0) {
      outcome.coding_size = coding->size();
      outcome.coding_is_universal = coding->is_universal();
    }
    const Vector vector = coding != nullptr
                              ? coding->decode({coding->encode(batch), batch.size()}, batch.arena())
                              : compiled.evaluate(batch);
    to_values(vector, compiled.shape(), batch.size(), &outcome.values[first], 1);
    for (size_t row = first; row < first + batch.size(); ++row) {
      outcome.texts[row] = identify(outcome.values[row]);
    }
  }

  void serve(const OlapRequest& request) {
    if (request.kind != OLAP_REQUEST_EVALUATE) {
      return;
    }
    auto& evaluate = *static_cast<OlapEvaluate*>(request.body);
    results_.clear();
    ends_.clear();
    for (size_t row = 0; row < evaluate.row_count; ++row) {
      const auto values =
          hosts_.at(evaluate.function)(evaluate.arguments + row * evaluate.argument_count);
      results_.insert(results_.end(), values.begin(), values.end());
      ends_.push_back(results_.size());
    }
    host_rows += evaluate.row_count;
    evaluate.results = results_.data();
    evaluate.ends = ends_.data();
  }

  std::deque<Column> columns_;
  std::vector<Shape> shapes_;
  std::deque<OlapExpr> nodes_;
  std::deque<std::vector<const OlapExpr*>> arguments_;
  std::deque<std::string> texts_;
  std::vector<Host> hosts_;
  std::vector<OlapValue> results_;
  std::vector<size_t> ends_;
};

}  // namespace olap::test
