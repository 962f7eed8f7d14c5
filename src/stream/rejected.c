#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "store/stores.h"
#include "store/stream_columns.h"
#include "stream/config.h"
#include "stream/rejected.h"

static Datum
to_bytea(OlapBytes bytes, bool *isnull)
{
	*isnull = bytes.data == NULL;
	return *isnull ? (Datum) 0
				   : PointerGetDatum(cstring_to_text_with_len(bytes.data, (int) bytes.size));
}

void
rejected_add(const Table *table, StreamState *state, const OlapMessage *message, const char *reason)
{
	Relation store = store_open(table, STORE_REJECTED, RowExclusiveLock);
	PartitionState *partition = stream_state_partition(state, message->partition);
	Datum values[REJECTED_COLUMN_COUNT];
	bool nulls[REJECTED_COLUMN_COUNT] = {0};
	TimestampTz time = 0;

	state->rejected++;
	state->changed = true;
	partition->rejected++;
	partition->changed = true;

	values[REJECTED_NUMBER] = Int64GetDatum(state->rejected);
	values[REJECTED_AT] = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
	values[REJECTED_TOPIC] = CStringGetTextDatum(state->topic);
	values[REJECTED_PARTITION] = Int32GetDatum(message->partition);
	values[REJECTED_OFFSET] = Int64GetDatum(message->offset);
	nulls[REJECTED_TIMESTAMP] = !kafka_time_to(message->timestamp, &time);
	values[REJECTED_TIMESTAMP] = TimestampTzGetDatum(time);
	values[REJECTED_REASON] = CStringGetTextDatum(reason);
	values[REJECTED_KEY] = to_bytea(message->key, &nulls[REJECTED_KEY]);
	values[REJECTED_VALUE] = to_bytea(message->value, &nulls[REJECTED_VALUE]);
	store_insert(store, values, nulls, GetCurrentCommandId(true));
	table_close(store, NoLock);
}
