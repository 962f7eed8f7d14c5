/*
 * olap.approx_count_distinct and olap.approx_percentile as ordinary aggregates.  They keep the
 * engine's own sketches, so the answer is the same whether or not a query is pushed down.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "aggregates/approximate.h"
#include "bridge/codec.h"
#include "bridge/error.h"
#include "bridge/locales.h"

/* The fraction of a distinct count, and of a percentile whose fraction is NULL. */
#define NO_FRACTION (-1.0)

typedef struct ApproxState
{
	OlapSketch sketch; /* its bytes are in the state's own memory context */
	double fraction;
} ApproxState;

/* How approx_count_distinct presents its argument to the engine. */
typedef struct CountedType
{
	Codec codec;
	FmgrInfo *hash_function; /* if set, the engine counts these hashes as bigints */
} CountedType;

PG_FUNCTION_INFO_V1(olap_approx_count_step);
PG_FUNCTION_INFO_V1(olap_approx_percentile_step);
PG_FUNCTION_INFO_V1(olap_approx_count_merge);
PG_FUNCTION_INFO_V1(olap_approx_percentile_merge);
PG_FUNCTION_INFO_V1(olap_approx_combine);
PG_FUNCTION_INFO_V1(olap_approx_serialize);
PG_FUNCTION_INFO_V1(olap_approx_deserialize);
PG_FUNCTION_INFO_V1(olap_approx_count_final);
PG_FUNCTION_INFO_V1(olap_approx_percentile_final);
PG_FUNCTION_INFO_V1(olap_approx_sketch_final);

static ApproxState *
state_argument(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : (ApproxState *) PG_GETARG_POINTER(position);
}

/* The first argument, or a new state for the group's first row. */
static ApproxState *
state_to_update(FunctionCallInfo fcinfo, OlapSketchKind kind, double fraction)
{
	ApproxState *state = state_argument(fcinfo, 0);
	MemoryContext context;

	if (state == NULL)
	{
		if (!AggCheckCallContext(fcinfo, &context))
			elog(ERROR, "an approximate aggregate's function was called outside an aggregate");
		state = MemoryContextAllocZero(context, sizeof(ApproxState));
		state->sketch.kind = kind;
		state->fraction = fraction;
	}
	if (state->fraction != fraction)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the fraction of approx_percentile must be the same for all rows of a group"));
	return state;
}

/* True if the update that reported `needed` has to be repeated, now that there is room. */
static bool
make_room(ApproxState *state, size_t needed)
{
	OlapSketch *sketch = &state->sketch;

	if (needed <= sketch->capacity)
		return false;
	sketch->data = sketch->data == NULL ? MemoryContextAlloc(GetMemoryChunkContext(state), needed)
										: repalloc(sketch->data, needed);
	sketch->capacity = needed;
	return true;
}

static void
add_value(ApproxState *state, OlapType type, const OlapValue *value)
{
	OlapError error;
	size_t needed;

	do
	{
		if (!olap_sketch_add(&state->sketch, type, value, &needed, &error))
			raise_engine_error(&error);
	} while (make_room(state, needed));
}

static void
merge_sketch(ApproxState *state, OlapBytes other)
{
	OlapError error;
	size_t needed;

	do
	{
		if (!olap_sketch_merge(&state->sketch, other, &needed, &error))
			raise_engine_error(&error);
	} while (make_room(state, needed));
}

static OlapValue
result_of(const ApproxState *state)
{
	OlapError error;
	OlapValue result;

	if (!olap_sketch_result(&state->sketch, state->fraction, &result, &error))
		raise_engine_error(&error);
	return result;
}

static FmgrInfo *
extended_hash_function(Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC);

	/* The cache cannot know the fields of ROW(a, b); the function checks them when it runs. */
	Oid function = type == RECORDOID ? F_HASH_RECORD_EXTENDED : entry->hash_extended_proc;
	FmgrInfo *info = palloc(sizeof(FmgrInfo));

	if (!OidIsValid(function))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("could not identify an extended hash function for type %s",
					   format_type_be(type)),
				errhint("Cast the argument of approx_count_distinct to text."));
	fmgr_info(function, info);
	return info;
}

static const CountedType *
counted_type(FunctionCallInfo fcinfo)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra == NULL)
	{
		Oid type = get_fn_expr_argtype(function, 1);
		MemoryContext previous = MemoryContextSwitchTo(function->fn_mcxt);
		CountedType *counted = palloc0(sizeof(CountedType));

		if (approx_engine_can_count(type, PG_GET_COLLATION()))
			codec_init(&counted->codec, type);
		else
			counted->hash_function = extended_hash_function(type);
		MemoryContextSwitchTo(previous);
		function->fn_extra = counted;
	}
	return function->fn_extra;
}

Datum
olap_approx_count_step(PG_FUNCTION_ARGS)
{
	ApproxState *state = state_to_update(fcinfo, OLAP_SKETCH_DISTINCT, NO_FRACTION);
	const CountedType *counted = counted_type(fcinfo);
	OlapValue value = {.kind = OLAP_VALUE_INTEGER};

	if (PG_ARGISNULL(1))
		PG_RETURN_POINTER(state);
	if (counted->hash_function != NULL)
	{
		value.integer = DatumGetInt64(FunctionCall2Coll(counted->hash_function, PG_GET_COLLATION(),
														PG_GETARG_DATUM(1), Int64GetDatum(0)));
		add_value(state, OLAP_INT64, &value);
	}
	else
	{
		codec_encode(&counted->codec, PG_GETARG_DATUM(1), false, &value);
		add_value(state, counted->codec.type, &value);
	}
	PG_RETURN_POINTER(state);
}

static ApproxState *
percentile_to_update(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(2))
		return state_to_update(fcinfo, OLAP_SKETCH_QUANTILE, NO_FRACTION);
	approx_check_fraction(PG_GETARG_FLOAT8(2));
	return state_to_update(fcinfo, OLAP_SKETCH_QUANTILE, PG_GETARG_FLOAT8(2));
}

Datum
olap_approx_percentile_step(PG_FUNCTION_ARGS)
{
	ApproxState *state = percentile_to_update(fcinfo);

	if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2))
		add_value(state, OLAP_FLOAT64,
				  &(OlapValue){.real = PG_GETARG_FLOAT8(1), .kind = OLAP_VALUE_FLOAT});
	PG_RETURN_POINTER(state);
}

static Datum
merge_argument(FunctionCallInfo fcinfo, ApproxState *state)
{
	const bytea *sketch = PG_GETARG_BYTEA_PP(1);

	merge_sketch(state, (OlapBytes){VARDATA_ANY(sketch), VARSIZE_ANY_EXHDR(sketch)});
	PG_RETURN_POINTER(state);
}

static Datum
unchanged_state(FunctionCallInfo fcinfo)
{
	fcinfo->isnull = PG_ARGISNULL(0);
	return PG_GETARG_DATUM(0);
}

Datum
olap_approx_count_merge(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1))
		return unchanged_state(fcinfo);
	return merge_argument(fcinfo, state_to_update(fcinfo, OLAP_SKETCH_DISTINCT, NO_FRACTION));
}

Datum
olap_approx_percentile_merge(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return unchanged_state(fcinfo);
	return merge_argument(fcinfo, percentile_to_update(fcinfo));
}

Datum
olap_approx_combine(PG_FUNCTION_ARGS)
{
	const ApproxState *other = state_argument(fcinfo, 1);
	ApproxState *state;

	if (other == NULL)
		return unchanged_state(fcinfo);
	state = state_to_update(fcinfo, other->sketch.kind, other->fraction);
	merge_sketch(state, (OlapBytes){other->sketch.data, other->sketch.size});
	PG_RETURN_POINTER(state);
}

Datum
olap_approx_serialize(PG_FUNCTION_ARGS)
{
	const ApproxState *state = (ApproxState *) PG_GETARG_POINTER(0);
	StringInfoData buffer;

	pq_begintypsend(&buffer);
	pq_sendbyte(&buffer, state->sketch.kind);
	pq_sendfloat8(&buffer, state->fraction);
	if (state->sketch.size > 0)
		pq_sendbytes(&buffer, state->sketch.data, (int) state->sketch.size);
	PG_RETURN_BYTEA_P(pq_endtypsend(&buffer));
}

/* The state borrows the argument's bytes, as it only ever goes to olap_approx_combine. */
Datum
olap_approx_deserialize(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	StringInfoData buffer = {.data = VARDATA_ANY(bytes), .len = VARSIZE_ANY_EXHDR(bytes)};
	ApproxState *state = palloc0(sizeof(ApproxState));

	state->sketch.kind = pq_getmsgbyte(&buffer);
	state->fraction = pq_getmsgfloat8(&buffer);
	state->sketch.data = buffer.data + buffer.cursor;
	state->sketch.size = buffer.len - buffer.cursor;
	PG_RETURN_POINTER(state);
}

Datum
olap_approx_count_final(PG_FUNCTION_ARGS)
{
	const ApproxState *state = state_argument(fcinfo, 0);

	PG_RETURN_INT64(state == NULL ? 0 : result_of(state).integer);
}

Datum
olap_approx_percentile_final(PG_FUNCTION_ARGS)
{
	OlapValue result = result_of((ApproxState *) PG_GETARG_POINTER(0));

	if (result.kind == OLAP_VALUE_NULL)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(result.real);
}

Datum
olap_approx_sketch_final(PG_FUNCTION_ARGS)
{
	const OlapSketch *sketch = &((ApproxState *) PG_GETARG_POINTER(0))->sketch;

	if (sketch->size == 0)
		PG_RETURN_NULL();
	PG_RETURN_BYTEA_P(cstring_to_text_with_len(sketch->data, (int) sketch->size));
}

/* Is the function, whatever its name and schema, implemented by this one of ours? */
static bool
function_is(Oid function, PGFunction implementation)
{
	FmgrInfo info;

	if (function < FirstNormalObjectId)
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == implementation;
}

ApproxAggregate
approx_aggregate_kind(Oid aggfnoid, bool *yields_sketch)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggfnoid));
	Oid step;
	Oid final;

	if (!HeapTupleIsValid(tuple))
		return APPROX_NONE;
	step = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggtransfn;
	final = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn;
	ReleaseSysCache(tuple);
	*yields_sketch = function_is(final, olap_approx_sketch_final);
	if (function_is(step, olap_approx_count_step) &&
		(*yields_sketch || function_is(final, olap_approx_count_final)))
		return APPROX_COUNT_DISTINCT;
	if (function_is(step, olap_approx_percentile_step) &&
		(*yields_sketch || function_is(final, olap_approx_percentile_final)))
		return APPROX_PERCENTILE;
	return APPROX_NONE;
}

bool
approx_engine_can_count(Oid type, Oid collation)
{
	if (!collation_compares_bytes(collation))
		return false;
	return codec_engine_type(type) != OLAP_OPAQUE ||
		   (codec_supports(type) && codec_opaque_equality_is_bytewise(type));
}

void
approx_check_fraction(double fraction)
{
	if (isnan(fraction) || fraction < 0 || fraction > 1)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("percentile value %g is not between 0 and 1", fraction));
}
