/* A table's decoder, and the finishing of the values that it leaves to PostgreSQL. */
#pragma once

#include "stream/config.h"

/* Belongs to the memory context that was current at its creation. */
typedef struct Decoding Decoding;

/* Times that name no zone are read in the present TimeZone. */
extern Decoding *decoding_create(Relation relation, const Table *table, const StreamConfig *config);

/*
 * Fetches the schemas of many slices of messages at once. A worker waits only briefly, and gets
 * false if one may still come soon.
 */
extern bool decoding_look_ahead(Decoding *decoding, const OlapMessage *messages, size_t count);

/* The results are valid until the next call. Raises an error if a schema has not arrived. */
extern void decoding_run(Decoding *decoding, const OlapMessage *messages, size_t count,
						 OlapDecodedMessage *results);

extern int decoding_count_missing(const Decoding *decoding, const OlapDecodedMessage *message);

/*
 * True if the row is made of engine values that need no default, input function or domain check,
 * and respect NOT NULL. It may turn missing values into the NULLs that they stand for.
 */
extern bool decoding_settle(const Decoding *decoding, OlapDecodedMessage *message);

/* Fills in a row as RowSource.read does, less its unchanged values, or raises an error. */
extern void decoding_to_datums(Decoding *decoding, const OlapValue *row, Datum *values, bool *nulls,
							   bool *given);

/* The same for the columns of the key alone. */
extern void decoding_key_to_datums(Decoding *decoding, const OlapValue *row, Datum *values,
								   bool *nulls);

/* The column that one of those two last failed at, or NULL if it has succeeded since. */
extern const char *decoding_failed_column(const Decoding *decoding);

/* An engine's message, in the database's encoding. Never fails. */
extern char *text_from_engine(const char *utf8);
