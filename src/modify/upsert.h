/*
 * Running the engine's jobs on a keyed table. The caller holds the table's turn.
 *
 * They see all that this transaction has stored, also in the running command. Of other transactions
 * they see what is committed or, under a transaction-wide snapshot, what that shows.
 */
#pragma once

#include "modify/key_terms.h"

/* Who upserts. */
typedef struct Upserter
{
	Relation relation;
	KeyTerms *key;
	OlapWriter *buffer;
	CommandId command;
} Upserter;

/* The rows and tombstones that have to go, and the new tombstones. */
typedef struct UpsertOutcome UpsertOutcome;

/* Leaves in the buffer the rows that are to be stored. The result is in the current memory context.
 */
extern UpsertOutcome *upsert_decide(const Upserter *upserter);

/* Can be repeated after its subtransaction has been rolled back. */
extern void upsert_store(UpsertOutcome *outcome);

/*
 * Whether the key of `row`, which has its hash, has a stored or a buffered row. If so, and if they
 * are not NULL, fills the arrays by attribute number less one, in the current memory context.
 */
extern bool upsert_find(const Upserter *upserter, const OlapValue *row, Datum *values, bool *nulls);
/* The log position of that row, or PG_INT64_MIN. */
extern int64 upsert_find_position(const Upserter *upserter, const OlapValue *row);

/* Deletes the stored rows whose log position is not above the limit, or is unknown. */
extern void upsert_delete_up_to(const Upserter *upserter, int64 limit);
