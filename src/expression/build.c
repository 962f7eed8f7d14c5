/* Making the engine's expression nodes. */
#include "postgres.h"

#include "expression/translator.h"

OlapExpr *
build_node(OlapExprKind kind, OlapType type, List *args)
{
	OlapExpr *expr = palloc(sizeof(OlapExpr) + list_length(args) * sizeof(OlapExpr *));
	const OlapExpr **items = (const OlapExpr **) (expr + 1);

	for (int i = 0; i < list_length(args); i++)
		items[i] = list_nth(args, i);
	*expr = (OlapExpr){.kind = kind, .type = type, .args = items, .arg_count = list_length(args)};
	return expr;
}

OlapExpr *
build_constant(OlapType type, OlapValue value)
{
	OlapExpr *expr = build_node(OLAP_EXPR_CONSTANT, type, NIL);

	expr->value = value;
	return expr;
}

OlapExpr *
build_integer(OlapType type, int64 integer)
{
	return build_constant(type, (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = integer});
}

OlapExpr *
build_text(const char *data, size_t size)
{
	return build_constant(
		OLAP_TEXT, (OlapValue){.kind = OLAP_VALUE_BYTES, .data = data, .size = (uint32) size});
}

OlapExpr *
build_comparison(OlapComparison comparison, OlapExpr *left, OlapExpr *right)
{
	OlapExpr *expr = build_node(OLAP_EXPR_COMPARE, OLAP_BOOL, list_make2(left, right));

	expr->comparison = comparison;
	return expr;
}

OlapExpr *
build_not(OlapExpr *arg)
{
	return build_node(OLAP_EXPR_NOT, OLAP_BOOL, list_make1(as_condition(arg)));
}

OlapExpr *
build_and(OlapExpr *left, OlapExpr *right)
{
	return build_node(OLAP_EXPR_AND, OLAP_BOOL, list_make2(left, right));
}

OlapExpr *
as_condition(OlapExpr *expr)
{
	if (expr->kind != OLAP_EXPR_INPUT)
		return expr;
	return build_comparison(OLAP_EQUAL, expr, build_integer(OLAP_BOOL, true));
}
