#include "planner/unnest.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "bridge/codec.h"
#include "expression/pushable.h"

/* PostgreSQL's own guess at the length of an array that it knows nothing about. */
#define ELEMENTS_PER_ARRAY 10

typedef struct CallSearch
{
	const Pushdown *pushdown;
	List *calls;
} CallSearch;

/*
 * The engine expands one column of arrays, documents or text, and takes NULL to have no elements.
 * Returns the position of the argument that can be that column, or -1.
 */
static int
find_expanded_argument(const FuncExpr *call)
{
	int position = -1;
	ListCell *cell;

	foreach(cell, call->args)
	{
		if (!contain_var_clause(lfirst(cell)))
			continue;

		OlapType type = codec_engine_type(exprType(lfirst(cell)));

		if (position >= 0 || (type != OLAP_OPAQUE && type != OLAP_TEXT))
			return -1;
		position = foreach_current_index(cell);
	}
	return func_strict(call->funcid) ? position : -1;
}

const char *
push_unnest(Pushdown *pushdown, FuncExpr *call, Expr *name)
{
	int expanded = find_expanded_argument(call);

	if (expanded < 0)
		return "its set-returning function does not expand a single array, document or text";

	Expr *array = list_nth(call->args, expanded);
	int array_column = list_length(pushdown->columns);
	const char *refusal = pushdown_project(pushdown, lappend(list_copy(pushdown->columns), array));
	FuncExpr *rewritten = copyObject(call);

	lfirst(list_nth_cell(rewritten->args, expanded)) = make_input_column(array_column, array);
	if (refusal == NULL)
		refusal = olap_set_call_refusal((Expr *) rewritten);
	if (refusal != NULL)
		return refusal;
	pushdown->rows *= ELEMENTS_PER_ARRAY;
	pushdown_add_step(pushdown, OLAP_PLAN_UNNEST, list_make1(rewritten), 1);
	pushdown->columns = lappend(list_copy(pushdown->columns), name);
	return NULL;
}

static bool
collect_set_calls(Node *node, CallSearch *search)
{
	if (node == NULL || pushdown_find_column(search->pushdown, node) >= 0)
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset)
		search->calls = list_append_unique(search->calls, node);
	return expression_tree_walker(node, collect_set_calls, search);
}

const char *
push_set_calls(Pushdown *pushdown, List *expressions)
{
	CallSearch search = {.pushdown = pushdown};

	collect_set_calls((Node *) expressions, &search);
	if (search.calls == NIL)
		return NULL;
	if (list_length(search.calls) > 1)
		return "it needs several set-returning functions";
	return push_unnest(pushdown, linitial(search.calls), linitial(search.calls));
}
