/* Terms, and searches for them. All is allocated in the current memory context. */
#pragma once

#include "nodes/pg_list.h"

#include "engine/olap_engine.h"

/* A term's first byte. Segments store these: never change one. */
typedef enum TermTag
{
	TERM_CELL = 'c',
	TERM_NO_KEYS = 'e',
	TERM_KEY = 'k',
	TERM_NULL = 'n',
	TERM_PATH = 'p',
} TermTag;

extern OlapBytes make_term(TermTag tag, const void *bytes, size_t size);

/* From `first` to `last`, both included. */
extern OlapTermRange *terms_between(OlapBytes first, OlapBytes last);
extern OlapTermRange *terms_starting_with(OlapBytes prefix);

/* From a list of ranges, which may be empty. */
extern OlapTermClause *make_clause(List *ranges, bool negated);

/* From a list of clauses. NULL if there is none. The caller sets the column and the index. */
extern OlapSearch *make_search(List *clauses, bool exact);

/* These two take and give NULL for a search that passes every row. */
extern OlapSearch *search_both(OlapSearch *left, OlapSearch *right);
/* It passes more than their union: it keeps only the last clause of each, which is not negated. */
extern OlapSearch *search_any(List *searches);
