#include "planner/percentile_array.h"

#include "catalog/pg_type_d.h"
#include "expression/nodes.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/fmgroids.h"

/* Each fraction copies the call's arguments. */
#define MAX_FRACTIONS 32

static Oid
function_for_one_fraction(Oid function)
{
	if (function == F_PERCENTILE_CONT__FLOAT8_FLOAT8)
		return F_PERCENTILE_CONT_FLOAT8_FLOAT8;
	if (function == F_PERCENTILE_DISC__FLOAT8_ANYELEMENT)
		return F_PERCENTILE_DISC_FLOAT8_ANYELEMENT;
	return InvalidOid;
}

List *
split_percentiles(const Aggref *call)
{
	Oid function = function_for_one_fraction(call->aggfnoid);
	const Const *fractions = OidIsValid(function) ? linitial(call->aggdirectargs) : NULL;

	if (fractions == NULL || !IsA(fractions, Const) || fractions->constisnull)
		return NIL;

	/* The result has the shape of this array, and ARRAY[...] makes only the plainest. */
	ArrayType *array = DatumGetArrayTypeP(fractions->constvalue);
	List *parts = NIL;

	if (ARR_NDIM(array) != 1 || ARR_LBOUND(array)[0] != 1 || ARR_HASNULL(array) ||
		ARR_DIMS(array)[0] > MAX_FRACTIONS)
		return NIL;
	for (int i = 0; i < ARR_DIMS(array)[0]; i++)
	{
		float8 fraction = ((const float8 *) ARR_DATA_PTR(array))[i];
		Aggref *part = copyObject(unconstify(Aggref *, call));

		if (!(fraction >= 0 && fraction <= 1))
			return NIL;
		part->aggfnoid = function;
		part->aggtype = exprType((Node *) linitial_node(TargetEntry, call->args)->expr);
		part->aggdirectargs =
			list_make1(makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
								 Float8GetDatum(fraction), false, FLOAT8PASSBYVAL));
		parts = lappend(parts, part);
	}
	return parts;
}

/* CASE WHEN first IS NOT NULL THEN ARRAY[first, ...] END, as no values give NULL and no array. */
Expr *
assemble_percentiles(const Aggref *call)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->elements = split_percentiles(call);
	array->element_typeid = exprType(linitial(array->elements));
	array->array_typeid = call->aggtype;
	array->array_collid = call->aggcollid;
	array->location = -1;
	return make_null_unless(linitial(array->elements), (Expr *) array);
}
