#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "store/as_owner.h"
#include "store/lifecycle.h"
#include "stream/control.h"
#include "stream/offsets.h"
#include "stream/targets.h"

PG_FUNCTION_INFO_V1(olap_pause_stream);
PG_FUNCTION_INFO_V1(olap_resume_stream);

static TransactionId controlling_transaction = InvalidTransactionId;

bool
transaction_controls_streams(void)
{
	return TransactionIdIsValid(controlling_transaction) &&
		   controlling_transaction == GetTopTransactionIdIfAny();
}

typedef struct Control
{
	StreamChange change;
	void *argument;
} Control;

static void
control_stream(void *argument, Relation relation, const Table *table)
{
	const Control *control = argument;
	StreamState *state = stream_state_lock(table, true);

	control->change(control->argument, relation, table, state);
	state->changed = true;
	stream_state_write(table, state);
}

void
control_streams(Oid relid, const char *function, StreamChange change, void *argument)
{
	ListCell *cell;

	PreventCommandIfReadOnly(function);
	foreach(cell, target_streams(relid, TARGET_OWNER, RowExclusiveLock))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);
		const Table *table = table_describe(relation);

		stores_activate(table);
		CommandCounterIncrement();
		work_as_owner(relation, table, control_stream, &(Control){change, argument});
		table_announce_change(table->relid);
		table_close(relation, NoLock);
	}
	controlling_transaction = GetTopTransactionId();
}

static void
pause_stream(void *argument, Relation relation, const Table *table, StreamState *state)
{
	state->paused = true;
}

static void
resume_stream(void *argument, Relation relation, const Table *table, StreamState *state)
{
	state->paused = false;
	stream_state_set_stop(state, NULL, NULL);
}

Datum
olap_pause_stream(PG_FUNCTION_ARGS)
{
	control_streams(PG_GETARG_OID(0), "olap.pause_stream()", pause_stream, NULL);
	PG_RETURN_VOID();
}

Datum
olap_resume_stream(PG_FUNCTION_ARGS)
{
	control_streams(PG_GETARG_OID(0), "olap.resume_stream()", resume_stream, NULL);
	PG_RETURN_VOID();
}
