/* Telling what a node is. */
#include "postgres.h"

#include "access/transam.h"
#include "utils/lsyscache.h"

#include "bridge/codec.h"
#include "expression/translator.h"

Builtin
builtin_call(Node *node)
{
	if (IsA(node, FuncExpr))
	{
		FuncExpr *call = (FuncExpr *) node;

		if (call->funcid < FirstGenbkiObjectId && !call->funcretset)
			return (Builtin){call->funcid, InvalidOid, call->inputcollid, call->args};
	}
	else if (IsA(node, OpExpr))
	{
		OpExpr *op = (OpExpr *) node;

		set_opfuncid(op);
		if (op->opno < FirstGenbkiObjectId)
			return (Builtin){op->opfuncid, op->opno, op->inputcollid, op->args};
	}
	return (Builtin){.function = InvalidOid};
}

OlapType
engine_type_of(Node *node)
{
	return codec_engine_type(exprType(node));
}

bool
is_integer_type(OlapType type)
{
	return type == OLAP_INT16 || type == OLAP_INT32 || type == OLAP_INT64;
}

bool
is_float_type(OlapType type)
{
	return type == OLAP_FLOAT32 || type == OLAP_FLOAT64;
}

bool
is_time_type(OlapType type)
{
	return type == OLAP_DATE || type == OLAP_TIMESTAMP || type == OLAP_TIMESTAMPTZ;
}

bool
constant_datum(Node *node, Datum *datum)
{
	if (!IsA(node, Const) || ((Const *) node)->constisnull)
		return false;
	*datum = ((Const *) node)->constvalue;
	return true;
}

bool
evaluates_all_arguments(Node *node)
{
	switch (nodeTag(node))
	{
		case T_ArrayExpr:
		case T_CoerceViaIO:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
			return true;
		default:
			return false;
	}
}

bool
comparison_of(Oid opno, OlapComparison *comparison)
{
	static const char *const names[] = {
		[OLAP_EQUAL] = "=",       [OLAP_NOT_EQUAL] = "<>", [OLAP_LESS] = "<",
		[OLAP_LESS_EQUAL] = "<=", [OLAP_GREATER] = ">",    [OLAP_GREATER_EQUAL] = ">=",
	};

	if (!OidIsValid(opno) || opno >= FirstGenbkiObjectId)
		return false;

	const char *name = get_opname(opno);

	for (size_t i = 0; i < lengthof(names); i++)
	{
		if (strcmp(name, names[i]) == 0)
		{
			*comparison = (OlapComparison) i;
			return true;
		}
	}
	return false;
}
