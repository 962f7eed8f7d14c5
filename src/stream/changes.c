#include "postgres.h"

#include "utils/rel.h"

#include "modify/source_marks.h"
#include "store/format_options.h"
#include "stream/changes.h"
#include "stream/source_log.h"

static const char *const restarted_log =
	"the event is newer than a change with a higher \"lsn\", so the source's log has started "
	"afresh; TRUNCATE the table, and have the connector take a new snapshot";

struct Changes
{
	const Table *table;
	Writer *writer;
	Decoding *decoding;
	Datum *values; /* this and the next: a row of scratch space, by attribute */
	bool *nulls;
	bool lacks_row; /* for the unchanged values of the last event */
	SourceLog log;
	bool has_timely; /* events that the writer may not have stored yet, and that were not late */
};

Changes *
changes_begin(Relation relation, const Table *table, Writer *writer, Decoding *decoding)
{
	if (options_format(table->options) != OLAP_FORMAT_DEBEZIUM)
		return NULL;

	int count = RelationGetNumberOfAttributes(relation);
	Changes *changes = palloc(sizeof(Changes));

	*changes = (Changes){
		.table = table,
		.writer = writer,
		.decoding = decoding,
		.values = palloc0(count * sizeof(Datum)),
		.nulls = palloc0(count * sizeof(bool)),
		.log = source_log_read(table),
	};
	return changes;
}

/*
 * A snapshot's row has no position to compete with: a transaction that was open during the snapshot
 * is sent later, with a lower one.
 */
static void
set_position(Changes *changes, const OlapDecodedMessage *event)
{
	bool competes = event->log_position != OLAP_NO_POSITION && !event->from_snapshot;

	writer_set_hidden(changes->writer, HIDDEN_LOG_POSITION, competes ? &event->log_position : NULL,
					  0);
}

static void
fill_unchanged(Changes *changes, const OlapValue *row, Datum *values, bool *nulls, bool *given)
{
	const Table *table = changes->table;
	bool is_found = false;

	for (int i = 0; i < table->engine.column_count; i++)
	{
		int place = table->columns[i].attnum - 1;

		if (row[i].kind != OLAP_VALUE_UNCHANGED)
			continue;
		is_found = is_found ||
				   writer_find_row(changes->writer, values, nulls, changes->values, changes->nulls);
		changes->lacks_row = !is_found;
		if (!is_found)
			ereport(
				ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("column \"%s\": the event leaves its value unchanged, but no row has its "
					   "key; set REPLICA IDENTITY FULL at the source",
					   table->engine.columns[i].name));
		values[place] = changes->values[place];
		nulls[place] = changes->nulls[place];
		given[place] = true;
	}
}

size_t
changes_begin_run(Changes *changes, const OlapDecodedMessage *events, size_t count)
{
	SourceLog log = changes->log;

	for (size_t i = 0; i < count; i++)
	{
		if (events[i].outcome == OLAP_SKIPPED || events[i].outcome == OLAP_REJECTED)
			continue;

		bool is_late = source_log_is_late(&log, &events[i]);

		if (events[i].outcome == OLAP_REMOVES_ALL || (is_late && changes->has_timely && i > 0))
			return i;
		if (is_late && changes->has_timely)
			writer_store_changes(changes->writer);
		if (events[i].log_position != OLAP_NO_POSITION)
			changes->has_timely = !is_late;
		source_log_note(&log, &events[i]);
	}
	return count;
}

/* Whether an event would be dropped for a change that it cannot have come before. */
static bool
is_from_another_log(Changes *changes, const OlapDecodedMessage *event)
{
	if (!source_log_is_late(&changes->log, event))
		return false;

	int64 position = Max(event->log_position, changes->log.highest_late);

	if (writer_truncated_after(changes->writer, position))
		return true;
	if (event->from_snapshot)
		return false;
	decoding_key_to_datums(changes->decoding, event->row, changes->values, changes->nulls);
	return writer_changed_after(changes->writer, changes->values, changes->nulls, position);
}

bool
changes_read(Changes *changes, const OlapDecodedMessage *event, Datum *values, bool *nulls,
			 bool *given)
{
	changes->lacks_row = false;
	if (is_from_another_log(changes, event))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("%s", restarted_log));
	source_log_note(&changes->log, event);
	if (event->log_position != OLAP_NO_POSITION &&
		writer_truncated_after(changes->writer, event->log_position))
		return false;
	set_position(changes, event);
	if (event->outcome == OLAP_REMOVES_KEY)
	{
		decoding_key_to_datums(changes->decoding, event->row, values, nulls);
		writer_delete_key(changes->writer, values, nulls);
		return false;
	}
	decoding_to_datums(changes->decoding, event->row, values, nulls, given);
	fill_unchanged(changes, event->row, values, nulls, given);
	return true;
}

/* A connector that restarts sends its last events again. */
bool
changes_failure_is_moot(Changes *changes, const OlapDecodedMessage *event)
{
	if (!changes->lacks_row || event->log_position == OLAP_NO_POSITION)
		return false;
	decoding_key_to_datums(changes->decoding, event->row, changes->values, changes->nulls);
	return writer_deleted_after(changes->writer, changes->values, changes->nulls,
								event->log_position);
}

/* A truncate locks out all other changes, so within one log it is never late. */
const char *
changes_truncate(Changes *changes, const OlapDecodedMessage *event)
{
	if (source_log_is_late(&changes->log, event))
		return restarted_log;
	source_log_note(&changes->log, event);
	set_position(changes, event);
	writer_truncate(changes->writer);
	return NULL;
}

void
changes_finish(Changes *changes)
{
	source_log_store(changes->table, changes->log);
}
