#include "planner/calls.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

Oid
find_olap_function(const char *name, List *types)
{
	Oid argument_types[FUNC_MAX_ARGS];
	ListCell *cell;

	foreach(cell, types)
		argument_types[foreach_current_index(cell)] = lfirst_oid(cell);
	return LookupFuncName(list_make2(makeString("olap"), makeString(pstrdup(name))),
						  list_length(types), argument_types, false);
}

Expr *
make_call(Oid function, List *arguments)
{
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
make_aggregate_call(Oid function, List *arguments)
{
	Aggref *call = makeNode(Aggref);
	ListCell *cell;

	call->aggfnoid = function;
	call->aggtype = get_func_rettype(function);
	call->aggkind = AGGKIND_NORMAL;
	call->aggsplit = AGGSPLIT_SIMPLE;
	call->aggno = call->aggtransno = call->location = -1;
	foreach(cell, arguments)
	{
		AttrNumber number = (AttrNumber) (foreach_current_index(cell) + 1);

		call->aggargtypes = lappend_oid(call->aggargtypes, exprType(lfirst(cell)));
		call->args = lappend(call->args, makeTargetEntry(lfirst(cell), number, NULL, false));
	}
	return (Expr *) call;
}

Expr *
make_operation(const char *name, Expr *left, Expr *right)
{
	return make_op(make_parsestate(NULL),
				   list_make2(makeString("pg_catalog"), makeString(pstrdup(name))), (Node *) left,
				   (Node *) right, NULL, -1);
}

Expr *
make_cast(Expr *value, Oid type)
{
	Oid present = exprType((Node *) value);

	if (present == type)
		return value;
	return (Expr *) coerce_to_target_type(NULL, (Node *) value, present, type, -1,
										  COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

Expr *
make_bigint(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  FLOAT8PASSBYVAL);
}

Expr *
make_coalesce(Expr *value, Expr *otherwise)
{
	CoalesceExpr *choice = makeNode(CoalesceExpr);

	choice->coalescetype = exprType((Node *) value);
	choice->args = list_make2(value, otherwise);
	choice->location = -1;
	return (Expr *) choice;
}

static bool
may_raise_error(Oid function, void *context)
{
	return !get_func_leakproof(function);
}

bool
call_may_fail(Node *node)
{
	return check_functions_in_node(node, may_raise_error, NULL);
}
