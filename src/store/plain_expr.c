#include "postgres.h"

#include "store/plain_expr.h"

static OlapExpr *
allocate(OlapExpr expression)
{
	return memcpy(palloc(sizeof(OlapExpr)), &expression, sizeof(OlapExpr));
}

OlapExpr *
plain_input(OlapType type, int index)
{
	return allocate((OlapExpr){OLAP_EXPR_INPUT, type, .index = index});
}

OlapExpr *
plain_comparison(OlapExpr *input, OlapComparison comparison, int64 value)
{
	OlapExpr *constant = allocate((OlapExpr){
		OLAP_EXPR_CONSTANT, input->type, .value = {.kind = OLAP_VALUE_INTEGER, .integer = value}});
	OlapExpr *condition = plain_condition(OLAP_EXPR_COMPARE, list_make2(input, constant));

	condition->comparison = comparison;
	return condition;
}

OlapExpr *
plain_condition(OlapExprKind kind, List *arguments)
{
	OlapExprList list = plain_list(arguments);

	return allocate((OlapExpr){kind, OLAP_BOOL, .args = list.items, .arg_count = list.count});
}

OlapExprList
plain_list(List *expressions)
{
	const OlapExpr **items = palloc(sizeof(OlapExpr *) * list_length(expressions));

	for (int i = 0; i < list_length(expressions); i++)
		items[i] = list_nth(expressions, i);
	return (OlapExprList){items, list_length(expressions)};
}
