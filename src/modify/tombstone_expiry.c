#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "modify/retention.h"
#include "modify/tombstone_expiry.h"
#include "modify/tombstones.h"
#include "store/merge.h"
#include "store/options.h"

/* Bounds a worker's look at a table, and the time for which it keeps the turn in vain. */
#define MOST_KEPT 50000

typedef struct Sweep
{
	const Table *table;
	TimestampTz cutoff;
	int64 kept_left;
	bool has_turn;
} Sweep;

/* From this hash to the last. Without the turn it drops nothing, and tells whether it would. */
static bool
sweep_from(Sweep *sweep, uint32 hash)
{
	TombstoneScan *scan = tombstones_open(sweep->table);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "olap tombstone", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool needs_turn = false;
	Tombstone found;

	tombstones_seek(scan, hash);
	while (!needs_turn && sweep->kept_left > 0 && tombstones_next(scan, &found))
	{
		if (found.written >= sweep->cutoff)
			sweep->kept_left--;
		else if (sweep->has_turn)
			tombstones_drop_current(scan);
		else
			needs_turn = true;
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	tombstones_close(scan);
	return needs_turn;
}

static const char *
retention_of_tombstones(const Table *table)
{
	const char *own = option_find(table->options, "tombstone_retention");

	return table->key == NULL ? NULL : own != NULL ? own : option_find(table->options, "retention");
}

void
tombstones_expire_all(const Table *table)
{
	const char *retention = retention_of_tombstones(table);

	if (retention != NULL)
		sweep_from(&(Sweep){table, retention_start(retention), PG_INT64_MAX, true}, 0);
}

void
tombstones_expire_some(const Table *table)
{
	const char *retention = retention_of_tombstones(table);

	if (retention == NULL)
		return;

	Sweep sweep = {table, retention_start(retention), MOST_KEPT};
	uint32 start = pg_prng_uint32(&pg_global_prng_state);

	if (!sweep_from(&sweep, start) && !sweep_from(&sweep, 0))
		return;
	sweep.has_turn = table_take_turn(table, true);
	sweep.kept_left = MOST_KEPT;
	sweep_from(&sweep, start);
	sweep_from(&sweep, 0);
}
