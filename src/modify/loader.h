/*
 * Inserts rows that come from no statement, as INSERT would: with defaults, generated columns,
 * NOT NULL, CHECK and partition bounds, but without triggers. A bad row costs only itself.
 *
 * A loader lives within one transaction, which has an active snapshot. Its caller has opened the
 * relation with a RowExclusiveLock, and acts as the right user.
 */
#pragma once

#include "modify/writer.h"

typedef struct Loader Loader;

typedef struct RowSource
{
	/*
	 * Fills in row `number`, by attribute number less one, in a memory context that is reset for
	 * each row. `given` starts all false: a column that stays so gets its default. Returns false to
	 * skip the row. It applies typmods and domains itself, and may raise an error to reject the
	 * row. It runs in a subtransaction that may be rolled back, so it must not write.
	 */
	bool (*read)(void *state, size_t number, Datum *values, bool *nulls, bool *given);
	/* Learns of a row that was left out. It runs in the caller's transaction, and may write. */
	void (*reject)(void *state, size_t number, const ErrorData *error);
	/* Sees a finished row, and returns false to skip it. Like `read`, it must not write. */
	bool (*admit)(void *state, size_t number, TupleTableSlot *row);
	void *state;
} RowSource;

extern Loader *loader_begin(Relation relation);

/* Inserts rows 0 to count - 1. Errors that are no row's fault, such as a cancel, are raised. */
extern void loader_insert(Loader *loader, const RowSource *source, size_t count);

/*
 * Whether the table has no CHECK, generated column or partition bound. Then rows that need no
 * default and respect NOT NULL, typmods and domains may go straight to loader_writer().
 */
extern bool loader_is_plain(const Loader *loader);
extern Writer *loader_writer(const Loader *loader);

/* Stores the rows, and frees the loader. */
extern void loader_finish(Loader *loader);
