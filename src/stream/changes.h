/* What change events need beyond upserts: deletes, truncates, unchanged values and their order. */
#pragma once

#include "utils/snapshot.h"

#include "modify/writer.h"
#include "stream/decoding.h"

typedef struct Changes Changes;

/* NULL unless the table's messages are change events. */
extern Changes *changes_begin(Relation relation, const Table *table, Writer *writer,
							  Decoding *decoding);

/* As RowSource.read, for an event that is a row or a delete. It applies a delete itself. */
extern bool changes_read(Changes *changes, const OlapDecodedMessage *event, Datum *values,
						 bool *nulls, bool *given);

/* The others need the writer's own subtransaction. */

/* How many of the events may be read before the next call. It ends before a truncate. */
extern size_t changes_begin_run(Changes *changes, const OlapDecodedMessage *events, size_t count);

/* Whether the last event read has failed only for want of a row that a later event has deleted. */
extern bool changes_failure_is_moot(Changes *changes, const OlapDecodedMessage *event);
/* Returns why it must be rejected, or NULL. */
extern const char *changes_truncate(Changes *changes, const OlapDecodedMessage *event);
extern void changes_finish(Changes *changes);
