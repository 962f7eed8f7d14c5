#include "planner/aggregate.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/regproc.h"

#include "aggregates/approximate.h"
#include "executor/aggregate_call.h"
#include "planner/comparison.h"

/* Does the engine compare the argument's values as this call needs? */
static const char *
comparison_refusal(const Aggref *call, const AggregateCall *parts)
{
	Oid type = exprType((Node *) parts->argument);
	const char *refusal = call->aggdistinct != NIL
							  ? equality_refusal(parts->argument, linitial(call->aggdistinct))
							  : NULL;

	if (refusal != NULL)
		return refusal;
	switch (parts->kind)
	{
		case OLAP_MIN:
		case OLAP_MAX:
			return default_order_refusal(parts->argument);
		case OLAP_PERCENTILE_CONT:
		case OLAP_PERCENTILE_DISC:
			return order_refusal(parts->argument, linitial(call->aggorder));
		case OLAP_APPROX_COUNT_DISTINCT:
			return approx_engine_can_count(type, call->inputcollid)
					   ? NULL
					   : "the engine cannot hash the argument of approx_count_distinct";
		default:
			return NULL;
	}
}

static const char *
call_refusal(const Aggref *call)
{
	AggregateCall parts;

	if (!recognize_aggregate(call, &parts))
		return psprintf("the engine has no %s", format_procedure(call->aggfnoid));
	if (call->aggorder != NIL && call->aggdirectargs == NIL)
		return "an aggregate has an ORDER BY";
	if (parts.fraction != NULL && call->aggdistinct != NIL)
		return "a percentile has DISTINCT";
	if (contain_var_clause((Node *) parts.fraction))
		return "the fraction of a percentile depends on a column";
	return parts.argument != NULL ? comparison_refusal(call, &parts) : NULL;
}

const char *
rewrite_aggregate(const Pushdown *pushdown, const Aggref *call, Aggref **rewritten)
{
	const char *refusal = call_refusal(call);
	Aggref *copy = copyObject(unconstify(Aggref *, call));
	ListCell *cell;

	foreach(cell, copy->args)
	{
		TargetEntry *argument = lfirst(cell);

		if (refusal == NULL)
			refusal = pushdown_rewrite(pushdown, argument->expr, &argument->expr);
	}
	foreach(cell, copy->aggdirectargs)
	{
		if (refusal == NULL)
			refusal = pushdown_rewrite(pushdown, lfirst(cell), (Expr **) &lfirst(cell));
	}
	if (refusal == NULL && copy->aggfilter != NULL)
		refusal = pushdown_rewrite(pushdown, copy->aggfilter, &copy->aggfilter);
	*rewritten = copy;
	return refusal;
}
