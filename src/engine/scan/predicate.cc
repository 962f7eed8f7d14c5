#include "engine/scan/predicate.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

using Kind = Predicate::Kind;

// Each level of a filter takes some masks from the stack. Deeper ones are left to the expressions.
constexpr int kMaxDepth = 24;

Predicate constant(bool holds) {
  Predicate predicate;
  predicate.kind = holds ? Kind::kAnd : Kind::kOr;
  return predicate;
}

// Leaves one set for each column, and the time column's first: it prunes most often.
void merge_columns(Predicate& parent, int time_column) {
  std::vector<Predicate>& children = parent.children;
  std::ranges::sort(children, {}, [time_column](const Predicate& child) {
    return std::tuple(child.kind != Kind::kColumn, child.column != time_column, child.column);
  });
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < children.size(); first = end) {
    end = first + 1;
    while (end < children.size() && children[end].kind == Kind::kColumn &&
           children[end].column == children[first].column) {
      ++end;
    }
    if (end - first > 1) {
      std::vector<ValueSet> sets;
      for (size_t i = first; i < end; ++i) {
        sets.push_back(std::move(children[i].values));
      }
      const int needed = parent.kind == Kind::kAnd ? static_cast<int>(sets.size()) : 1;
      children[first].values = ValueSet::shared_by(sets, needed);
    }
    std::swap(children[kept++], children[first]);
  }
  children.resize(kept);
}

Predicate combine(Kind kind, std::vector<Predicate> operands, int time_column) {
  if (operands.size() == 1) {
    return std::move(operands.front());
  }
  Predicate parent;
  parent.kind = kind;
  parent.children.reserve(operands.size());
  for (Predicate& operand : operands) {
    if (operand.kind == kind) {
      std::ranges::move(operand.children, std::back_inserter(parent.children));
    } else if ((operand.kind == Kind::kAnd || operand.kind == Kind::kOr) &&
               operand.children.empty()) {
      return std::move(operand);
    } else {
      parent.children.push_back(std::move(operand));
    }
  }
  merge_columns(parent, time_column);
  return parent.children.size() == 1 ? std::move(parent.children.front()) : std::move(parent);
}

// Translates one filter. Each function gives the rows for which its expression equals `wanted`.
class Translator {
 public:
  Translator(const OlapScan& scan, TranslatedFilter& filter)
      : table_(*scan.table), use_indexes_(scan.use_indexes), filter_(filter) {}

  Predicate translate(const OlapExpr& expr, bool wanted, int depth) {
    checkpoint();
    if (depth > kMaxDepth) {
      return unknown();
    }
    if (expr.search != nullptr && expr.search->clause_count > 0 && wanted && use_indexes_) {
      return search(*expr.search);
    }
    switch (expr.kind) {
      case OLAP_EXPR_CONSTANT:
        return constant(expr.value.kind != OLAP_VALUE_NULL && (expr.value.integer != 0) == wanted);
      case OLAP_EXPR_INPUT:
        return leaf(expr, ValueSet::from_word(widest_shape(OLAP_BOOL), 1, true, false), wanted);
      case OLAP_EXPR_AND:
      case OLAP_EXPR_OR:
        return connective(expr, wanted, depth);
      case OLAP_EXPR_NOT:
        return translate(*expr.args[0], !wanted, depth + 1);
      case OLAP_EXPR_IS_NULL:
        return expr.args[0]->kind == OLAP_EXPR_INPUT
                   ? leaf(*expr.args[0], ValueSet::only_null(), wanted)
                   : unknown();
      case OLAP_EXPR_COMPARE:
        return comparison(expr, wanted);
      case OLAP_EXPR_IN:
        return list(expr, wanted);
      default:
        return unknown();
    }
  }

 private:
  Predicate unknown() {
    filter_.complete = filter_.complete_with_indexes = false;
    return constant(true);
  }

  Predicate search(const OlapSearch& search) {
    filter_.complete = false;
    filter_.complete_with_indexes &= search.exact;
    filter_.columns.push_back(search.column);
    return {Kind::kSearch, search.column, {}, {}, &search};
  }

  [[nodiscard]] OlapType type_of(const OlapExpr& input) const {
    return table_.columns[input.index].type;
  }

  [[nodiscard]] bool is_comparable_column(const OlapExpr& expr) const {
    return expr.kind == OLAP_EXPR_INPUT && type_of(expr) != OLAP_OPAQUE;
  }

  Predicate leaf(const OlapExpr& input, ValueSet values, bool wanted) {
    if (!wanted) {
      values.invert();
    }
    if (widest_shape(type_of(input)).form == Form::kBytes) {
      filter_.columns.push_back(input.index);
    }
    return {Kind::kColumn, input.index, std::move(values), {}};
  }

  Predicate connective(const OlapExpr& expr, bool wanted, int depth) {
    std::vector<Predicate> operands;
    operands.reserve(expr.arg_count);
    for (const OlapExpr* operand : std::span(expr.args, expr.arg_count)) {
      operands.push_back(translate(*operand, wanted, depth + 1));
    }
    const Kind kind = (expr.kind == OLAP_EXPR_AND) == wanted ? Kind::kAnd : Kind::kOr;
    return combine(kind, std::move(operands), table_.time_column);
  }

  Predicate comparison(const OlapExpr& expr, bool wanted) {
    const bool reversed = expr.args[0]->kind == OLAP_EXPR_CONSTANT;
    const OlapExpr& input = *expr.args[reversed ? 1 : 0];
    const OlapExpr& other = *expr.args[reversed ? 0 : 1];
    // Under every collation, only equal bytes are equal.
    const bool by_bytes = expr.collation == nullptr || expr.comparison == OLAP_EQUAL ||
                          expr.comparison == OLAP_NOT_EQUAL;
    if (!is_comparable_column(input) || other.kind != OLAP_EXPR_CONSTANT || !by_bytes) {
      return unknown();
    }
    if (other.value.kind == OLAP_VALUE_NULL) {
      return constant(false);
    }
    const OlapComparison comparison =
        reversed ? olap_mirrored_comparison(expr.comparison) : expr.comparison;
    return leaf(input, ValueSet::comparison(type_of(input), comparison, other.value), wanted);
  }

  Predicate list(const OlapExpr& expr, bool wanted) {
    const OlapExpr& input = *expr.args[0];
    const std::span<const OlapValue> constants(expr.list, expr.list_count);
    if (!is_comparable_column(input)) {
      return unknown();
    }
    if (!wanted && std::ranges::count(constants, OLAP_VALUE_NULL, &OlapValue::kind) > 0) {
      return constant(false);
    }
    return leaf(input, ValueSet::list(type_of(input), constants), wanted);
  }

  const OlapTable& table_;
  bool use_indexes_;
  TranslatedFilter& filter_;
};

}  // namespace

Translation translate_filters(const OlapScan& scan) {
  Translation translation;
  translation.filters.resize(scan.filters.count);
  std::vector<Predicate> predicates;
  predicates.reserve(scan.filters.count);
  for (int i = 0; i < scan.filters.count; ++i) {
    Translator translator(scan, translation.filters[i]);
    predicates.push_back(translator.translate(*scan.filters.items[i], true, 0));
  }
  translation.predicate = combine(Kind::kAnd, std::move(predicates), scan.table->time_column);
  return translation;
}

}  // namespace olap
