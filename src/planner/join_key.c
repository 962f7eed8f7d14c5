#include "planner/join_key.h"

#include "access/stratnum.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "bridge/codec.h"
#include "expression/canonical.h"
#include "expression/comparison.h"
#include "expression/nodes.h"

static bool
is_builtin_equality(const OpExpr *call)
{
	Comparison comparison;

	return IsA(call, OpExpr) &&
		   recognize_comparison((Node *) unconstify(OpExpr *, call), &comparison) &&
		   comparison.kind == OLAP_EQUAL;
}

bool
equality_needs_no_cast(const OpExpr *equality)
{
	if (!is_builtin_equality(equality))
		return false;

	Oid left = getBaseType(exprType(linitial(equality->args)));
	Oid right = getBaseType(exprType(lsecond(equality->args)));

	return codec_supports(left) &&
		   (can_pair(left, right, OLAP_EQUAL, equality->inputcollid) ||
			(left == right && canonical_keeps_equality(left, equality->inputcollid)));
}

/* 0 for a type that is no time. */
static int
time_rank(const Expr *expression)
{
	switch (codec_engine_type(exprType((const Node *) expression)))
	{
		case OLAP_DATE:
			return 1;
		case OLAP_TIMESTAMP:
			return 2;
		case OLAP_TIMESTAMPTZ:
			return 3;
		default:
			return 0;
	}
}

static Expr *
compare_time(Oid family, Expr *time, int16 strategy, Oid type, Timestamp bound)
{
	Oid operator_id =
		get_opfamily_member(family, getBaseType(exprType((Node *) time)), type, strategy);
	Const *constant = makeConst(type, -1, InvalidOid, sizeof(Timestamp), TimestampGetDatum(bound),
								false, FLOAT8PASSBYVAL);
	Expr *call =
		make_opclause(operator_id, BOOLOID, false, time, (Expr *) constant, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) call);
	return call;
}

static Expr *
lies_between(Oid family, Expr *time, Oid type, Timestamp above, Timestamp below)
{
	return make_andclause(
		list_make2(compare_time(family, time, BTGreaterStrategyNumber, type, above),
				   compare_time(family, time, BTLessStrategyNumber, type, below)));
}

/* Where the cast would overflow, the operator finds nothing equal. So the key is NULL there. */
static Expr *
widen_time(const OpExpr *equality, Expr *time, const Expr *other)
{
	Oid family = linitial_oid(get_mergejoin_opfamilies(equality->opno));
	Oid type = getBaseType(exprType((const Node *) other));
	List *overflows = list_make2(lies_between(family, time, type, DT_NOBEGIN, MIN_TIMESTAMP),
								 lies_between(family, time, type, END_TIMESTAMP - 1, DT_NOEND));
	Node *widened = coerce_to_target_type(NULL, (Node *) time, exprType((Node *) time), type, -1,
										  COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);

	return make_choice(make_orclause(overflows), (Expr *) makeNullConst(type, -1, InvalidOid),
					   (Expr *) widened);
}

bool
recognize_join_key(const OpExpr *equality, bool input_is_left, JoinKey *key)
{
	if (!is_builtin_equality(equality))
		return false;
	key->input = list_nth(equality->args, input_is_left ? 0 : 1);
	key->side = list_nth(equality->args, input_is_left ? 1 : 0);
	if (equality_needs_no_cast(equality))
		return true;
	if (time_rank(key->input) == 0 || time_rank(key->side) == 0)
		return false;
	if (time_rank(key->input) < time_rank(key->side))
		key->input = widen_time(equality, key->input, key->side);
	else
		key->side = widen_time(equality, key->side, key->input);
	return true;
}
