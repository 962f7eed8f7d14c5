/*
 * Buffers the rows that one command adds to one table, and stores them as segments: sealed when
 * the buffer is full, otherwise open. It checks no constraint: see loader.h.
 *
 * A writer belongs to the memory context and the subtransaction that were current at its creation.
 * The relation must stay open. All writers of a process share olap.query_memory.
 */
#pragma once

#include "executor/tuptable.h"

#include "store/table.h"

typedef struct Writer Writer;

extern void writers_init(void);

/* `command` is that of the statement, or GetCurrentCommandId(true). */
extern Writer *writer_create(Relation relation, CommandId command);

/* These copy the rows. In a subtransaction below the writer's they only buffer. */
extern void writer_append(Writer *writer, TupleTableSlot *slot);
/* Each row has a value for each of the Table's engine.columns. */
extern void writer_append_values(Writer *writer, const OlapValue *rows, size_t row_count);

/*
 * Each row that is appended from now on takes `*values`, which then moves on by `step`. Without
 * `values` it takes NULL. Does nothing if the table lacks the column.
 */
extern void writer_set_hidden(Writer *writer, HiddenColumn column, const int64 *values, int step);

/* Whether the buffer waits for writer_make_room(), in the writer's own subtransaction. */
extern bool writer_needs_room(const Writer *writer);
extern void writer_make_room(Writer *writer);

/* Stores what is left, and frees the writer. */
extern void writer_finish(Writer *writer);

/* Stores the rows and the deletes of running commands that this snapshot should see in the table.
 */
extern void writers_flush_for_reader(Oid relid, Snapshot snapshot);
