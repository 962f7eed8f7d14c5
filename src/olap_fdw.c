/* The module's entry points: wiring only. */
#include "postgres.h"

#include "access/reloptions.h"
#include "fmgr.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "admin/analyze.h"
#include "bridge/settings.h"
#include "bridge/shared_memory.h"
#include "ddl/option_rules.h"
#include "ddl/utility.h"
#include "modify/deleter.h"
#include "modify/routine.h"
#include "modify/turn.h"
#include "modify/writer.h"
#include "partitions/partitions.h"
#include "planner/planner.h"
#include "star/trees.h"
#include "store/list_ids.h"
#include "store/privileges.h"
#include "workers/workers.h"
#include "workload/counters.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
PG_FUNCTION_INFO_V1(olap_fdw_handler);
PG_FUNCTION_INFO_V1(olap_fdw_validator);

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap_fdw must be loaded through shared_preload_libraries"),
						errhint("Add olap_fdw to shared_preload_libraries in postgresql.conf, and "
								"restart the server.")));

	settings_init();
	shared_memory_init();
	workload_init();
	table_cache_init();
	star_trees_init();
	store_privileges_init();
	list_ids_init();
	writers_init();
	deleters_init();
	turns_init();
	utility_hooks_init();
	planner_install_hooks();
	partitions_install_hooks();
	workers_init();
	MarkGUCPrefixReserved("olap");
}

Datum
olap_fdw_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	planner_fill_routine(routine);
	modify_fill_routine(routine);
	analyze_fill_routine(routine);
	PG_RETURN_POINTER(routine);
}

Datum
olap_fdw_validator(PG_FUNCTION_ARGS)
{
	options_validate(untransformRelOptions(PG_GETARG_DATUM(0)), PG_GETARG_OID(1));
	PG_RETURN_VOID();
}
