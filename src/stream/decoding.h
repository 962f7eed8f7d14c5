/* A table's decoder, and the finishing of the values that it leaves to PostgreSQL. */
#pragma once

#include "store/table.h"

/* Belongs to the memory context that was current at its creation. */
typedef struct Decoding Decoding;

/* Times that name no zone are read in the present TimeZone. */
extern Decoding *decoding_create(Relation relation, const Table *table);

/* The results are valid until the next call. */
extern void decoding_run(Decoding *decoding, const OlapMessage *messages, size_t count,
						 OlapDecodedMessage *results);

extern int decoding_count_missing(const Decoding *decoding, const OlapDecodedMessage *message);

/*
 * True if the row is made of engine values that need no default, input function or domain check,
 * and respect NOT NULL. It may turn missing values into the NULLs that they stand for.
 */
extern bool decoding_settle(const Decoding *decoding, OlapDecodedMessage *message);

/* Fills in a row as RowSource.read does, or raises an error. */
extern void decoding_to_datums(Decoding *decoding, const OlapValue *row, Datum *values, bool *nulls,
							   bool *given);

/* The column that decoding_to_datums() last failed at, or NULL if it has succeeded since. */
extern const char *decoding_failed_column(const Decoding *decoding);

/* An engine's message, in the database's encoding. Never fails. */
extern char *text_from_engine(const char *utf8);
