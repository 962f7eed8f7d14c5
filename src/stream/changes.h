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

/* The next two need the writer's own subtransaction. */

/* Whether the last event read has failed only for want of a row that a later event has deleted. */
extern bool changes_failure_is_moot(Changes *changes, const OlapDecodedMessage *event);
extern void changes_truncate(Changes *changes, const OlapDecodedMessage *event);
