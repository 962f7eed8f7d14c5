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

/*
 * The next functions are for a table with a key, on which a writer takes the turn, and each row is
 * an upsert. All take effect in the order of the calls. Arrays are by attribute number less one.
 */

/* False if appending the row would raise an error. This and the next suit any table. */
extern bool writer_takes_values(const Writer *writer, const OlapValue *row);
/* Whether the row's delete_column is true. Constraints do not apply to such a row. */
extern bool writer_is_deletion(const Writer *writer, TupleTableSlot *slot);

/* Like appending a deletion. It reads only the key and the version, which may be NULL. */
extern void writer_delete_key(Writer *writer, const Datum *values, const bool *nulls);

/* For a row that UPDATE or DELETE has removed: leaves its tombstone, unless its key has another. */
extern void writer_vacate_key(Writer *writer, const Datum *values, const bool *nulls);

/* From now on, a row from a slot beats any tombstone, and raises an error if its key has a row. */
extern void writer_claim_keys(Writer *writer);

/*
 * Whether the key in `values` has a row, which may be a buffered one. If so, and unless `found` is
 * NULL, copies it to the current memory context.
 */
extern bool writer_find_row(Writer *writer, const Datum *values, const bool *nulls, Datum *found,
							bool *found_nulls);

/*
 * Deletes all rows and tombstones. If HIDDEN_LOG_POSITION is set, it spares those with a later one,
 * and rows with an earlier one are left out from then on. Needs the writer's own subtransaction.
 */
extern void writer_truncate(Writer *writer);

/* Whether a truncate has a later log position. */
extern bool writer_truncated_after(const Writer *writer, int64 position);
/* The same for a deletion of this key. Needs the writer's own subtransaction. */
extern bool writer_deleted_after(Writer *writer, const Datum *values, const bool *nulls,
								 int64 position);
/*
 * The same for any change of this key. It misses deletions that have come since
 * writer_store_changes(), which needs the writer's own subtransaction.
 */
extern bool writer_changed_after(Writer *writer, const Datum *values, const bool *nulls,
								 int64 position);
extern void writer_store_changes(Writer *writer);

/*
 * A number between the HIDDEN_ARRIVAL of the rows so far and that of all later ones. A row that is
 * given it, in a writer that replays, loses to those later ones. These two suit any table.
 */
extern int64 writer_reserve_arrival(Writer *writer);
extern void writer_replay(Writer *writer);

/*
 * From now on, rows from slots wait until the end or a reader. An UPDATE that changes keys must not
 * have a row collide with one that it has yet to move away.
 */
extern void writer_hold_rows(Writer *writer);

/* Whether the buffer waits for writer_make_room(), in the writer's own subtransaction. */
extern bool writer_needs_room(const Writer *writer);
extern void writer_make_room(Writer *writer);

/* Stores what is left, and frees the writer. */
extern void writer_finish(Writer *writer);

/* Stores the rows and the deletes of running commands that this snapshot should see in the table.
 */
extern void writers_flush_for_reader(Oid relid, Snapshot snapshot);
