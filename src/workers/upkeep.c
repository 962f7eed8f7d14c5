#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "access/xact.h"
#include "commands/vacuum.h"
#include "nodes/makefuncs.h"
#include "storage/procarray.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/settings.h"
#include "store/lifecycle.h"
#include "workers/upkeep.h"

/* As autovacuum's defaults for ANALYZE. */
#define CHANGED_ROWS 50
#define CHANGED_SHARE 0.1

/* A lower share than autovacuum's, since a dead chunk can be a megabyte. */
#define DEAD_ROWS 64
#define DEAD_SHARE 0.02

bool
statistics_are_stale(Relation relation, int64 row_count)
{
	double analyzed = Max(relation->rd_rel->reltuples, 0);

	return fabs((double) row_count - analyzed) > CHANGED_ROWS + CHANGED_SHARE * analyzed;
}

static double
read_counter(PGFunction counter, Oid relid)
{
	return (double) DatumGetInt64(DirectFunctionCall1(counter, ObjectIdGetDatum(relid)));
}

List *
stores_to_vacuum(const Table *table)
{
	List *stores = NIL;
	ListCell *cell;

	foreach(cell, stores_of(table->relid))
	{
		Oid store = lfirst_oid(cell);

		if (read_counter(pg_stat_get_dead_tuples, store) >=
			DEAD_ROWS + DEAD_SHARE * read_counter(pg_stat_get_live_tuples, store))
			stores = lappend_oid(stores, store);
	}
	return stores;
}

TransactionId
vacuum_horizon(const Table *table)
{
	Relation store = store_open(table, STORE_SEGMENTS, AccessShareLock);
	TransactionId horizon = GetOldestNonRemovableTransactionId(store);

	table_close(store, NoLock);
	return horizon;
}

static void
run_command(Oid relid, bool is_vacuum)
{
	VacuumStmt *command = makeNode(VacuumStmt);
	ParseState *parse = make_parsestate(NULL);
	MemoryContext caller = CurrentMemoryContext;

	command->is_vacuumcmd = is_vacuum;
	command->rels = list_make1(makeVacuumRelation(NULL, relid, NIL));
	command->options = list_make1(makeDefElem("skip_locked", NULL, -1));
	if (is_vacuum)
		command->options =
			lappend(command->options, makeDefElem("parallel", (Node *) makeInteger(0), -1));

	/* VACUUM keeps there what must outlast its transactions. */
	PortalContext = caller;
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	ExecVacuum(parse, command, true);
	if (ActiveSnapshotSet())
		PopActiveSnapshot();
	CommitTransactionCommand();
	PortalContext = NULL;
	MemoryContextSwitchTo(caller);
}

void
vacuum_relation(Oid relid)
{
	run_command(relid, true);
}

void
analyze_relation(Oid relid)
{
	run_command(relid, false);
}

/* The files of replaced segments would keep deleted values until they were evicted. */
void
sweep_cache(const Table *table, const SegmentList *list)
{
	settings_apply();
	olap_cache_retain(&table->engine, list->segments, list->count);
}
