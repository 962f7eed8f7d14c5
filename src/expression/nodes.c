#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "expression/nodes.h"

bool
is_value_node(Node *node)
{
	switch (node != NULL ? nodeTag(node) : T_List)
	{
		case T_List:
		case T_CaseWhen:
		case T_TargetEntry:
#if PG_VERSION_NUM >= 160000
		case T_JsonFormat:
		case T_JsonReturning:
#endif
#if PG_VERSION_NUM >= 170000
		case T_JsonBehavior:
#endif
			return false;
		default:
			return true;
	}
}

Expr *
make_choice(Expr *condition, Expr *value, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *branch = makeNode(CaseWhen);

	branch->expr = condition;
	branch->result = value;
	choice->casetype = exprType((Node *) value);
	choice->casecollid = exprCollation((Node *) value);
	choice->args = list_make1(branch);
	choice->defresult = otherwise;
	choice->location = branch->location = -1;
	return (Expr *) choice;
}

Expr *
make_null_unless(Expr *guard, Expr *value)
{
	NullTest *test = makeNode(NullTest);
	Node *model = (Node *) value;

	test->arg = guard;
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return make_choice((Expr *) test, value,
					   (Expr *) makeNullConst(exprType(model), -1, exprCollation(model)));
}
