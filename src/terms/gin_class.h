/* PostgreSQL's GIN operator classes, called without an index. */
#pragma once

#include "fmgr.h"

#include "bridge/codec.h"
#include "bridge/key_hash.h"
#include "terms/term.h"

/* pg_trgm's strategies. */
enum
{
	TRIGRAM_LIKE = 3,
	TRIGRAM_ILIKE,
	TRIGRAM_REGEX,
	TRIGRAM_REGEX_IGNORING_CASE,
};

/* Those of arrays. */
enum
{
	ARRAY_OVERLAPS = 1,
	ARRAY_CONTAINS,
	ARRAY_IS_CONTAINED,
};

typedef struct GinClass
{
	PGFunction extract_value;
	PGFunction extract_query;
	PGFunction tri_consistent;
	TermTag tag;
	bool has_text_keys; /* else they are int4s, or elements */
	KeyHasher *hasher;  /* for elements */
	Codec element;
} GinClass;

extern const GinClass gin_tsvector_class;
extern const GinClass gin_jsonb_class;
extern const GinClass gin_jsonb_path_class;
/* Loads pg_trgm's library, or raises an error. The extension need not be created. */
extern const GinClass *gin_trigram_class(void);
/* For use within one statement. NULL if the type cannot be hashed. */
extern const GinClass *gin_array_class(Oid element_type);

/* For a key that is not NULL. */
extern OlapBytes gin_term(const GinClass *class, Datum key);
/* False if different keys may have one term. */
extern bool gin_terms_are_exact(const GinClass *class);
