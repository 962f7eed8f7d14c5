/* Arithmetic, rounding and casts that the engine has kernels for, of numbers and of times. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "expression/host.h"
#include "expression/time_operation.h"

static bool
is_number_type(OlapType type)
{
	return is_integer_type(type) || is_float_type(type) || type == OLAP_NUMERIC;
}

static bool
operator_function(Builtin call, OlapFunction *function)
{
	static const char symbols[] = {[OLAP_ADD] = '+',
								   [OLAP_SUBTRACT] = '-',
								   [OLAP_MULTIPLY] = '*',
								   [OLAP_DIVIDE] = '/',
								   [OLAP_MODULO] = '%'};
	const char *name = get_opname(call.opno);
	const char *symbol = memchr(symbols, name[0], sizeof(symbols));

	if (symbol == NULL || name[1] != '\0')
		return false;
	*function = list_length(call.args) == 1 ? OLAP_NEGATE : (OlapFunction) (symbol - symbols);
	return list_length(call.args) == 2 || name[0] == '-';
}

static bool
named_function(Builtin call, OlapFunction *function)
{
	static const struct
	{
		OlapFunction function;
		Oid oids[6];
	} functions[] = {
		{OLAP_ABS, {F_ABS_FLOAT4, F_ABS_FLOAT8, F_ABS_INT2, F_ABS_INT4, F_ABS_INT8, F_ABS_NUMERIC}},
		{OLAP_MODULO, {F_MOD_INT2_INT2, F_MOD_INT4_INT4, F_MOD_INT8_INT8, F_MOD_NUMERIC_NUMERIC}},
		{OLAP_FLOOR, {F_FLOOR_FLOAT8, F_FLOOR_NUMERIC}},
		{OLAP_CEIL, {F_CEIL_FLOAT8, F_CEIL_NUMERIC, F_CEILING_FLOAT8, F_CEILING_NUMERIC}},
		{OLAP_ROUND, {F_ROUND_FLOAT8, F_ROUND_NUMERIC_INT4}},
		{OLAP_TRUNCATE, {F_TRUNC_FLOAT8, F_TRUNC_NUMERIC_INT4}},
		{OLAP_SQRT, {F_SQRT_FLOAT8}},
		{OLAP_EXP, {F_EXP_FLOAT8}},
		{OLAP_LN, {F_LN_FLOAT8}},
		{OLAP_LOG10, {F_LOG_FLOAT8, F_LOG10_FLOAT8}},
		{OLAP_POWER, {F_DPOW, F_POW_FLOAT8_FLOAT8, F_POWER_FLOAT8_FLOAT8}},
	};
	Datum digits;

	if (call.function == F_ROUND_NUMERIC_INT4 || call.function == F_TRUNC_NUMERIC_INT4)
	{
		if (!constant_datum(lsecond(call.args), &digits))
			return false;
	}
	for (size_t i = 0; i < lengthof(functions); i++)
	{
		for (size_t j = 0; j < lengthof(functions[i].oids); j++)
		{
			if (functions[i].oids[j] == call.function)
			{
				*function = functions[i].function;
				return true;
			}
		}
	}
	return false;
}

static bool
is_cast(Node *node)
{
	return IsA(node, FuncExpr) && (((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST ||
								   ((FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST);
}

/* A function of `arg`, which is part of `node`, and of integers that are not. */
static OlapExpr *
translate_with_integers(OlapTranslator *translator, Node *node, OlapFunction function, Node *arg,
						List *integers)
{
	OlapExpr *expr = build_node(OLAP_EXPR_FUNCTION, engine_type_of(node),
								lcons(translate_node(translator, arg), integers));

	expr->function = function;
	expr->index = add_host_function(translator, node, list_make1(arg));
	return expr;
}

static OlapExpr *
translate_numeric_fit(OlapTranslator *translator, Node *node, List *args)
{
	Datum datum;

	if (!constant_datum(lsecond(args), &datum) || DatumGetInt32(datum) < VARHDRSZ)
		return NULL;

	/* The precision above 16 bits, and the scale as 11 bits with a sign. */
	int32 typmod = DatumGetInt32(datum) - VARHDRSZ;
	int32 scale = ((typmod & 0x7ff) ^ 0x400) - 0x400;

	return translate_with_integers(
		translator, node, OLAP_FIT, linitial(args),
		list_make2(build_integer(OLAP_INT32, typmod >> 16), build_integer(OLAP_INT32, scale)));
}

OlapExpr *
translate_number_function(OlapTranslator *translator, Node *node, Builtin call)
{
	OlapFunction function = OLAP_CAST;
	ListCell *cell;

	if (call.function == F_INT4_BOOL)
		return translate_as_function(translator, node, OLAP_CAST, call.args);
	if (call.function == F_NUMERIC_NUMERIC_INT4)
		return translate_numeric_fit(translator, node, call.args);
	if (!is_number_type(engine_type_of(node)))
		return NULL;
	foreach(cell, call.args)
	{
		if (!is_number_type(engine_type_of(lfirst(cell))))
			return NULL;
	}
	if (named_function(call, &function) ||
		(OidIsValid(call.opno) && operator_function(call, &function)) ||
		(is_cast(node) && list_length(call.args) == 1))
		return translate_as_function(translator, node, function, call.args);
	return NULL;
}

static OlapExpr *
translate_epoch(OlapTranslator *translator, Node *node, Node *arg)
{
	if (engine_type_of(arg) != OLAP_OPAQUE)
		return translate_as_function(translator, node, OLAP_EPOCH, list_make1(arg));

	Builtin difference = builtin_call(arg);

	if (difference.function != F_TIMESTAMP_MI && difference.function != F_TIMESTAMPTZ_MI)
		return NULL;
	return translate_as_function(translator, node, OLAP_EPOCH, difference.args);
}

OlapExpr *
translate_time_function(OlapTranslator *translator, Node *node, Builtin call)
{
	Node *epoch_of = epoch_argument(node);
	Shift shift;

	if (epoch_of != NULL)
		return translate_epoch(translator, node, epoch_of);
	if (call.function == F_DATE_PLI)
		return translate_as_function(translator, node, OLAP_ADD, call.args);
	if (call.function == F_DATE_MI || call.function == F_DATE_MII)
		return translate_as_function(translator, node, OLAP_SUBTRACT, call.args);
	if (!recognize_shift(node, &shift) || !shift_is_fixed(&shift))
		return NULL;
	return translate_with_integers(translator, node, OLAP_ADD_MICROSECONDS, shift.time,
								   list_make1(build_integer(OLAP_INT64, shift.amount)));
}
