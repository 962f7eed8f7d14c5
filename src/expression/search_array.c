/* Overlap and containment of arrays, and `value = ANY (column)`. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "bridge/locales.h"
#include "expression/search.h"
#include "terms/gin_search.h"

static SearchableCondition
match_arrays(const TermColumn *columns, Builtin call, StrategyNumber strategy,
			 StrategyNumber mirrored)
{
	int side = IsA(linitial(call.args), Const) ? 1 : 0;
	SearchableCondition found =
		searchable(searched_input(list_nth(call.args, side)), OLAP_INDEX_ELEMENTS);
	Datum query;

	if (!constant_datum(list_nth(call.args, 1 - side), &query) ||
		!collation_compares_bytes(call.collation))
		return (SearchableCondition){0};
	if (has_index(columns, found))
		found.search = gin_search(gin_array_class(get_element_type(columns[found.input].type)),
								  side == 0 ? strategy : mirrored, query, call.collation);
	return found;
}

/* An array of varchar is compared as one of text. */
static Node *
without_text_cast(Node *array)
{
	const ArrayCoerceExpr *cast = (ArrayCoerceExpr *) array;

	return IsA(array, ArrayCoerceExpr) && cast->resulttype == TEXTARRAYOID &&
				   getBaseType(exprType((Node *) cast->arg)) == VARCHARARRAYOID
			   ? (Node *) cast->arg
			   : array;
}

/* True if the operator finds the value equal to just the elements that have its term. */
static bool
equates_terms(Oid opno, Oid value, Oid element)
{
	OlapComparison comparison;

	if (is_integer_type(codec_engine_type(value)) && is_integer_type(codec_engine_type(element)))
		return comparison_of(opno, &comparison) && comparison == OLAP_EQUAL;
	return (value == element || (value == TEXTOID && element == VARCHAROID)) &&
		   opno == lookup_type_cache(element, TYPECACHE_EQ_OPR)->eq_opr;
}

static SearchableCondition
match_element(const TermColumn *columns, const ScalarArrayOpExpr *any)
{
	SearchableCondition found =
		searchable(searched_input(without_text_cast(lsecond(any->args))), OLAP_INDEX_ELEMENTS);
	Oid type = getBaseType(exprType(linitial(any->args)));
	Datum value;

	if (found.index == 0 || !any->useOr || !constant_datum(linitial(any->args), &value) ||
		!collation_compares_bytes(any->inputcollid) ||
		!equates_terms(any->opno, type, getBaseType(get_element_type(columns[found.input].type))))
		return (SearchableCondition){0};
	if (has_index(columns, found))
	{
		const GinClass *class = gin_array_class(type);
		OlapBytes term = gin_term(class, value);

		found.search =
			make_search(list_make1(make_clause(list_make1(terms_between(term, term)), false)),
						gin_terms_are_exact(class));
	}
	return found;
}

SearchableCondition
find_array_search(const TermColumn *columns, Node *condition)
{
	Builtin call = builtin_call(condition);

	if (IsA(condition, ScalarArrayOpExpr))
		return match_element(columns, (ScalarArrayOpExpr *) condition);
	switch (call.function)
	{
		case F_ARRAYOVERLAP:
			return match_arrays(columns, call, ARRAY_OVERLAPS, ARRAY_OVERLAPS);
		case F_ARRAYCONTAINS:
			return match_arrays(columns, call, ARRAY_CONTAINS, ARRAY_IS_CONTAINED);
		case F_ARRAYCONTAINED:
			return match_arrays(columns, call, ARRAY_IS_CONTAINED, ARRAY_CONTAINS);
		default:
			return (SearchableCondition){0};
	}
}
