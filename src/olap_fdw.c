/* The module's entry points: wiring only. */
#include "postgres.h"

#include "fmgr.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
PG_FUNCTION_INFO_V1(olap_fdw_handler);

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress && !IsBinaryUpgrade)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap_fdw must be loaded through shared_preload_libraries"),
						errhint("Add olap_fdw to shared_preload_libraries in postgresql.conf, and "
								"restart the server.")));
	if (!process_shared_preload_libraries_in_progress)
		return;
}

Datum
olap_fdw_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	PG_RETURN_POINTER(routine);
}
