#include "executor/aggregate_call.h"

#include "utils/fmgroids.h"

#include "aggregates/approximate.h"

#define NUMBER_FORMS(name)                                                                         \
	F_##name##_INT2, F_##name##_INT4, F_##name##_INT8, F_##name##_FLOAT4, F_##name##_FLOAT8,       \
		F_##name##_NUMERIC
#define ORDERED_FORMS(name)                                                                        \
	NUMBER_FORMS(name), F_##name##_DATE, F_##name##_TIMESTAMP, F_##name##_TIMESTAMPTZ,             \
		F_##name##_TEXT, F_##name##_BPCHAR, F_##name##_INTERVAL, F_##name##_ANYENUM

/* The built-in aggregates of each kind; each list ends at its first InvalidOid. */
static const Oid builtin_aggregates[][16] = {
	[OLAP_COUNT] = {F_COUNT_, F_COUNT_ANY},
	[OLAP_SUM] = {NUMBER_FORMS(SUM)},
	[OLAP_AVG] = {NUMBER_FORMS(AVG)},
	[OLAP_VAR_POP] = {NUMBER_FORMS(VAR_POP)},
	[OLAP_VAR_SAMP] = {NUMBER_FORMS(VAR_SAMP), NUMBER_FORMS(VARIANCE)},
	[OLAP_STDDEV_POP] = {NUMBER_FORMS(STDDEV_POP)},
	[OLAP_STDDEV_SAMP] = {NUMBER_FORMS(STDDEV_SAMP), NUMBER_FORMS(STDDEV)},
	[OLAP_MIN] = {ORDERED_FORMS(MIN), F_BOOL_AND, F_EVERY},
	[OLAP_MAX] = {ORDERED_FORMS(MAX), F_BOOL_OR},
	[OLAP_PERCENTILE_CONT] = {F_PERCENTILE_CONT_FLOAT8_FLOAT8},
	[OLAP_PERCENTILE_DISC] = {F_PERCENTILE_DISC_FLOAT8_ANYELEMENT},
};

static bool
find_kind(Oid function, OlapAggregateKind *kind, bool *yields_sketch)
{
	for (*kind = 0; *kind < lengthof(builtin_aggregates); (*kind)++)
	{
		for (const Oid *form = builtin_aggregates[*kind]; OidIsValid(*form); form++)
		{
			if (*form == function)
				return true;
		}
	}

	ApproxAggregate approximate = approx_aggregate_kind(function, yields_sketch);

	*kind = approximate == APPROX_PERCENTILE ? OLAP_APPROX_PERCENTILE : OLAP_APPROX_COUNT_DISTINCT;
	return approximate != APPROX_NONE;
}

bool
recognize_aggregate(const Aggref *call, AggregateCall *parts)
{
	*parts = (AggregateCall){0};
	if (!find_kind(call->aggfnoid, &parts->kind, &parts->yields_sketch))
		return false;
	if (call->args != NIL)
		parts->argument = linitial_node(TargetEntry, call->args)->expr;
	if (parts->kind == OLAP_APPROX_PERCENTILE)
		parts->fraction = lsecond_node(TargetEntry, call->args)->expr;
	else if (call->aggdirectargs != NIL)
		parts->fraction = linitial(call->aggdirectargs);
	return true;
}
