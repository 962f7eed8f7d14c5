/* Lists of conditions. */
#include "postgres.h"

#include "expression/implied_bounds.h"

/* The parts of an AND go in one by one. */
static List *
add_filter(List *filters, OlapExpr *filter)
{
	if (filter->kind == OLAP_EXPR_CONSTANT && filter->value.kind != OLAP_VALUE_NULL &&
		filter->value.integer != 0)
		return filters;
	if (filter->kind != OLAP_EXPR_AND)
		return lappend(filters, as_condition(filter));
	for (int i = 0; i < filter->arg_count; i++)
		filters = add_filter(filters, unconstify(OlapExpr *, filter->args[i]));
	return filters;
}

OlapExprList
olap_translate_filters(OlapTranslator *translator, List *conditions)
{
	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		Node *condition = prepare_expression(translator, lfirst(cell), true);

		filters = list_concat(filters, implied_bounds(translator, condition));
		filters = add_filter(filters, translate_node(translator, condition));
	}

	const OlapExpr *all = build_node(OLAP_EXPR_AND, OLAP_BOOL, filters);

	MemoryContextSwitchTo(previous);
	return (OlapExprList){all->args, all->arg_count};
}

OlapExprList
olap_translate_scan_filters(OlapTranslator *translator, List *conditions, const TermColumn *columns)
{
	translator->searched = columns;

	OlapExprList filters = olap_translate_filters(translator, conditions);

	translator->searched = NULL;
	return filters;
}
