#include "executor/function_rights.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc_d.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

static bool
check_may_execute(Oid function, void *caller)
{
#if PG_VERSION_NUM >= 160000
	AclResult result = object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
	AclResult result = pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif

	if (result != ACLCHECK_OK)
		aclcheck_error(result, IsA(caller, Aggref) ? OBJECT_AGGREGATE : OBJECT_FUNCTION,
					   get_func_name(function));
	InvokeFunctionExecuteHook(function);
	return false;
}

static bool
check_calls(Node *node, void *context)
{
	if (node == NULL)
		return false;
	/* PostgreSQL lets everyone call the functions that these two imply. */
	if (!IsA(node, CoerceViaIO) && !IsA(node, RowCompareExpr))
		check_functions_in_node(node, check_may_execute, node);
	return expression_tree_walker(node, check_calls, context);
}

void
check_function_rights(const PlanStep *root)
{
	for (const PlanStep *step = root; step != NULL; step = step->input)
	{
		List *operators = step->join.operators;

		check_calls(step_expressions(step), NULL);
		for (int i = 0; i < list_length(operators); i++)
			check_may_execute(get_opcode(list_nth_oid(operators, i)), operators);
	}
}
