#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "bridge/codec.h"
#include "expression/collation.h"
#include "expression/comparison.h"

bool
recognize_comparison(Node *node, Comparison *comparison)
{
	Builtin call = builtin_call(node);

	if (list_length(call.args) != 2 || !comparison_of(call.opno, &comparison->kind))
		return false;

	bool swap = IsA(linitial(call.args), Const);

	comparison->left = list_nth(call.args, swap ? 1 : 0);
	comparison->right = list_nth(call.args, swap ? 0 : 1);
	if (swap)
		comparison->kind = olap_mirrored_comparison(comparison->kind);
	return true;
}

Node *
strip_exact_cast(Node *node)
{
	Builtin call = builtin_call(node);

	switch (call.function)
	{
		case F_FLOAT8_FLOAT4:
		case F_FLOAT8_INT2:
		case F_FLOAT8_INT4:
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return strip_exact_cast(linitial(call.args));
		default:
			return node;
	}
}

bool
can_pair(Oid left, Oid right, OlapComparison comparison, Oid collation)
{
	OlapType first = codec_engine_type(left);
	OlapType second = codec_engine_type(right);

	if (first != second)
		return (is_integer_type(first) && is_integer_type(second)) ||
			   (is_float_type(first) && is_float_type(second));
	if (first == OLAP_OPAQUE && left != right)
		return false;
	/* No typmod: a constant of char(n) is not padded to the column's length. */
	if (comparison == OLAP_EQUAL || comparison == OLAP_NOT_EQUAL)
		return olap_equality_is_supported(left, -1, collation);
	return olap_order_is_supported(left, collation);
}

OlapExpr *
translate_comparison(OlapTranslator *translator, OpExpr *op)
{
	Comparison comparison;

	if (!recognize_comparison((Node *) op, &comparison))
		return NULL;

	Node *left = strip_exact_cast(comparison.left);
	Node *right = comparison.right;

	if (!can_pair(exprType(left), exprType(right), comparison.kind, op->inputcollid))
	{
		OlapExpr *converted = translate_across_types(translator, (Node *) op, comparison);

		left = comparison.left;
		if (converted != NULL ||
			!can_pair(exprType(left), exprType(right), comparison.kind, op->inputcollid))
			return converted;
	}

	OlapExpr *expr = build_comparison(comparison.kind, translate_node(translator, left),
									  translate_node(translator, right));

	if (comparison.kind != OLAP_EQUAL && comparison.kind != OLAP_NOT_EQUAL)
		expr->collation = olap_collation(op->inputcollid);
	return expr;
}

OlapExpr *
translate_pairwise(OlapTranslator *translator, OlapExprKind kind, OpExpr *op)
{
	OlapComparison comparison;

	if (!comparison_of(op->opno, &comparison) || comparison != OLAP_EQUAL ||
		!can_pair(exprType(linitial(op->args)), exprType(lsecond(op->args)), comparison,
				  op->inputcollid))
		return NULL;
	return build_node(kind, engine_type_of((Node *) op), translate_nodes(translator, op->args));
}

OlapValue *
encode_elements(ArrayType *array, int *count)
{
	Oid type = ARR_ELEMTYPE(array);
	int16 length;
	bool by_value;
	char alignment;
	Datum *datums;
	bool *nulls;
	Codec codec;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	deconstruct_array(array, type, length, by_value, alignment, &datums, &nulls, count);
	codec_init(&codec, type);

	OlapValue *values = palloc_extended(*count * sizeof(OlapValue), MCXT_ALLOC_HUGE);

	for (int i = 0; i < *count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		codec_encode(&codec, datums[i], nulls[i], &values[i]);
	}
	return values;
}

/* Turns numerics or floats into integers, if all are whole. */
static bool
convert_to_integers(OlapValue *values, int count)
{
	int64 integer;
	bool is_whole;

	for (int i = 0; i < count; i++)
	{
		if (values[i].kind != OLAP_VALUE_NULL &&
			!(floor_of_number(&values[i], &integer, &is_whole) && is_whole))
			return false;
	}
	for (int i = 0; i < count; i++)
	{
		if (floor_of_number(&values[i], &integer, &is_whole))
			values[i] = (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = integer};
	}
	return true;
}

OlapExpr *
translate_array_comparison(OlapTranslator *translator, ScalarArrayOpExpr *op)
{
	Node *operand = linitial(op->args);
	Node *stripped = strip_exact_cast(operand);
	OlapComparison comparison;
	Datum datum;
	int count;

	if (!comparison_of(op->opno, &comparison) ||
		comparison != (op->useOr ? OLAP_EQUAL : OLAP_NOT_EQUAL) ||
		!constant_datum(lsecond(op->args), &datum))
		return NULL;

	ArrayType *array = DatumGetArrayTypeP(datum);

	if (!can_pair(exprType(operand), ARR_ELEMTYPE(array), comparison, op->inputcollid))
		return NULL;

	OlapValue *values = encode_elements(array, &count);

	if (count == 0)
		return IsA(stripped, Var) ? build_integer(OLAP_BOOL, !op->useOr) : NULL;
	if (stripped != operand &&
		(can_pair(exprType(stripped), ARR_ELEMTYPE(array), comparison, InvalidOid) ||
		 convert_to_integers(values, count)))
		operand = stripped;

	OlapExpr *expr =
		build_node(OLAP_EXPR_IN, OLAP_BOOL, list_make1(translate_node(translator, operand)));

	expr->list = values;
	expr->list_count = count;
	return op->useOr ? expr : build_not(expr);
}
