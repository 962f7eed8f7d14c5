/* The *terms* by which rows of a keyed table compete: the key's columns, and then the ranks. */
#pragma once

#include "bridge/key_hash.h"
#include "store/table.h"

typedef struct KeyTerms
{
	const Table *table;
	OlapKey engine;
	struct Term *terms; /* beside engine.columns */
} KeyTerms;

/* Raises an error for a type that cannot be a key or a version. */
extern KeyTerms *key_terms_create(Relation relation, const Table *table);

/* The first of the key's columns, or the version if it is asked for, that is NULL in a row; or -1.
 */
extern int key_terms_find_null(const KeyTerms *key, const OlapValue *row, bool with_version);

/* May allocate in the current memory context. */
extern uint32 key_terms_hash(const KeyTerms *key, const OlapValue *row);

/* The answer to OLAP_KEY_COMPARE. */
extern int key_terms_compare(const KeyTerms *key, int term, const OlapValue *values);
