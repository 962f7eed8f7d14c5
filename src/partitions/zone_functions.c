/* The SQL functions with which a shard computes in the coordinator's time zone. */
#include "postgres.h"

#include "nodes/supportnodes.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "expression/zone.h"
#include "planner/calls.h"

PG_FUNCTION_INFO_V1(olap_session_zone);
PG_FUNCTION_INFO_V1(olap_truncate_time);
PG_FUNCTION_INFO_V1(olap_truncate_time_support);

/* The session's zone, under a name that AT TIME ZONE cannot take for an abbreviation, like CET. */
Datum
olap_session_zone(PG_FUNCTION_ARGS)
{
	const char *name = pg_get_timezone_name(session_timezone);
	int64 offset;

	if (zone_named(CStringGetTextDatum(name)) != session_timezone &&
		!zone_fixed_offset(session_timezone, &offset))
		name = psprintf(":%s", name);
	PG_RETURN_TEXT_P(cstring_to_text(name));
}

Datum
olap_truncate_time(PG_FUNCTION_ARGS)
{
	return timestamptz_trunc_zone(fcinfo);
}

/* On the shard, where the zone has arrived as a constant, the engine should see date_trunc again.
 */
Datum
olap_truncate_time_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);

	List *arguments = ((SupportRequestSimplify *) request)->fcall->args;

	PG_RETURN_POINTER(IsA(lthird(arguments), Const)
						  ? make_call(F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, arguments)
						  : NULL);
}
