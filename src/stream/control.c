#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "store/lifecycle.h"
#include "stream/control.h"
#include "stream/offsets.h"
#include "stream/targets.h"

PG_FUNCTION_INFO_V1(olap_pause_stream);
PG_FUNCTION_INFO_V1(olap_resume_stream);

typedef enum Control
{
	CONTROL_PAUSE,
	CONTROL_RESUME,
	CONTROL_RESUME_FROM_EARLIEST,
} Control;

static TransactionId controlling_transaction = InvalidTransactionId;

bool
transaction_controls_streams(void)
{
	return TransactionIdIsValid(controlling_transaction) &&
		   controlling_transaction == GetTopTransactionIdIfAny();
}

static void
resume(StreamState *state, bool from_earliest)
{
	for (int i = 0; i < state->partition_limit; i++)
	{
		PartitionState *partition = state->partitions[i];

		if (partition == NULL || !partition->lost)
			continue;
		if (from_earliest)
			partition->next_offset = OLAP_NO_OFFSET;
		partition->lost = false;
		partition->changed = true;
	}
	stream_state_set_stop(state, NULL, NULL);
}

static void
control_streams(Oid relid, Control control)
{
	ListCell *cell;

	PreventCommandIfReadOnly(control == CONTROL_PAUSE ? "olap.pause_stream()"
													  : "olap.resume_stream()");
	foreach(cell, target_streams(relid, TARGET_OWNER, RowExclusiveLock))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);
		const Table *table = table_describe(relation);

		stores_activate(table);
		CommandCounterIncrement();

		StreamState *state = stream_state_lock(table, true);

		state->paused = control == CONTROL_PAUSE;
		state->changed = true;
		if (control != CONTROL_PAUSE)
			resume(state, control == CONTROL_RESUME_FROM_EARLIEST);
		stream_state_write(table, state);
		table_announce_change(table->relid);
		table_close(relation, NoLock);
	}
	controlling_transaction = GetTopTransactionId();
}

Datum
olap_pause_stream(PG_FUNCTION_ARGS)
{
	control_streams(PG_GETARG_OID(0), CONTROL_PAUSE);
	PG_RETURN_VOID();
}

Datum
olap_resume_stream(PG_FUNCTION_ARGS)
{
	control_streams(PG_GETARG_OID(0),
					PG_GETARG_BOOL(1) ? CONTROL_RESUME_FROM_EARLIEST : CONTROL_RESUME);
	PG_RETURN_VOID();
}
