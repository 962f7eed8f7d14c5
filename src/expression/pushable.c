#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "bridge/codec.h"
#include "expression/nodes.h"
#include "expression/pushable.h"

typedef struct Inspection
{
	Node *set_call; /* the one call that may return a set */
	int depth;
	const char *refusal;
} Inspection;

static const char *const unsupported_type = "value of a pseudo-type or an internal type";

/* Of a node that is no input, regardless of what lies below it. */
static const char *
node_refusal(Node *node, const Inspection *inspection)
{
	bool returns_set = false;

	switch (nodeTag(node))
	{
		case T_SubLink:
			return "subquery";
		case T_CurrentOfExpr:
			return "cursor position";
		case T_FuncExpr:
			returns_set = ((FuncExpr *) node)->funcretset;
			break;
		case T_OpExpr:
			returns_set = ((OpExpr *) node)->opretset;
			break;
		default:
			break;
	}
	return returns_set && node != inspection->set_call ? "set-returning function" : NULL;
}

static bool
inspect(Node *node, void *context)
{
	Inspection *inspection = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		inspection->refusal = codec_supports(exprType(node)) ? NULL : unsupported_type;
		return inspection->refusal != NULL;
	}

	int step = is_value_node(node) ? 1 : 0;

	inspection->depth += step;
	inspection->refusal = inspection->depth > OLAP_MAX_EXPRESSION_DEPTH
							  ? "expression nested too deeply"
							  : node_refusal(node, inspection);
	if (inspection->refusal == NULL)
		expression_tree_walker(node, inspect, context);
	inspection->depth -= step;
	return inspection->refusal != NULL;
}

static const char *
refusal(Node *node, Node *set_call)
{
	Inspection inspection = {.set_call = set_call};

	if (inspect(node, &inspection))
		return inspection.refusal;
	if (contain_volatile_functions(node))
		return "volatile function";
	return codec_supports(exprType(node)) ? NULL : unsupported_type;
}

const char *
olap_expression_refusal(Expr *expr)
{
	return refusal((Node *) expr, NULL);
}

const char *
olap_set_call_refusal(Expr *call)
{
	if (!IsA(call, FuncExpr) || !((FuncExpr *) call)->funcretset)
		return "not a call of a set-returning function";
	return refusal((Node *) call, (Node *) call);
}
