/*
 * An operator class does not say how a query's keys combine. It only judges a row, given for each
 * key whether the row has it, lacks it, or may have it. So the clauses are found by asking: if a
 * row that lacks some keys fails whatever else it has, a row that passes has one of them.
 */
#include "postgres.h"

#include "access/gin.h"
#include "miscadmin.h"

#include "terms/gin_search.h"

/* Finding a clause takes time in the square of this. A longer query is scanned for. */
#define MAX_KEYS 4096
/* The rows of each are gathered in memory. */
#define MAX_PREFIXES 64
/* Of clauses with several keys. */
#define MAX_ALTERNATIONS 16
/* Past this many ways to satisfy the clauses, the rows are rechecked. */
#define MAX_TRIED_ROWS 4096

typedef struct GinQuery
{
	const GinClass *class;
	StrategyNumber strategy;
	Datum query;
	Oid collation;
	int32 key_count;
	Datum *keys;
	bool *is_prefix;
	bool *is_null;
	Pointer *extra;
	int32 mode;

	GinTernaryValue *row;
	bool *is_forbidden;
	bool *is_used; /* in a clause */
	List *clauses; /* lists of the keys' positions */
} GinQuery;

static GinTernaryValue
judge(const GinQuery *query)
{
	CHECK_FOR_INTERRUPTS();
	return DatumGetGinTernaryValue(DirectFunctionCall7Coll(
		query->class->tri_consistent, query->collation, PointerGetDatum(query->row),
		UInt16GetDatum(query->strategy), query->query, Int32GetDatum(query->key_count),
		PointerGetDatum(query->extra), PointerGetDatum(query->keys),
		PointerGetDatum(query->is_null)));
}

static void
fill_row(const GinQuery *query, GinTernaryValue value)
{
	for (int key = 0; key < query->key_count; key++)
		query->row[key] = query->is_forbidden[key] ? GIN_FALSE : value;
}

static bool
fails_with(const GinQuery *query, int key, GinTernaryValue value)
{
	GinTernaryValue before = query->row[key];

	query->row[key] = value;

	bool fails = judge(query) == GIN_FALSE;

	query->row[key] = before;
	return fails;
}

static void
find_single_keys(GinQuery *query)
{
	for (int key = 0; key < query->key_count; key++)
	{
		if (fails_with(query, key, GIN_FALSE))
		{
			query->is_used[key] = true;
			query->clauses = lappend(query->clauses, list_make1_int(key));
		}
		else
			query->is_forbidden[key] = fails_with(query, key, GIN_TRUE);
	}
}

/* From a row that has no key, takes out of the clause each key that would not let it pass. */
static bool
find_alternation(GinQuery *query)
{
	List *clause = NIL;
	bool is_new = false;

	fill_row(query, GIN_FALSE);
	if (judge(query) != GIN_FALSE)
		return false;
	for (int tried = 0; tried < 2 * query->key_count; tried++)
	{
		int key = tried % query->key_count;

		/* The keys of earlier clauses go first, so that others are left. */
		if (query->is_forbidden[key] || query->is_used[key] != (tried == key))
			continue;
		if (fails_with(query, key, GIN_MAYBE))
			query->row[key] = GIN_MAYBE;
		else
			clause = lappend_int(clause, key);
	}
	for (int i = 0; i < list_length(clause); i++)
	{
		is_new |= !query->is_used[list_nth_int(clause, i)];
		query->is_used[list_nth_int(clause, i)] = true;
	}
	if (is_new)
		query->clauses = lappend(query->clauses, clause);
	return is_new;
}

/* True if every row that has a key of each clause is sure to pass. */
static bool
clauses_suffice(const GinQuery *query)
{
	int64 ways = 1;
	ListCell *cell;

	foreach(cell, query->clauses)
		ways = Min(ways * list_length(lfirst(cell)), MAX_TRIED_ROWS + 1);
	for (int64 way = 0; way < ways && ways <= MAX_TRIED_ROWS; way++)
	{
		int64 choices = way;

		fill_row(query, GIN_MAYBE);
		foreach(cell, query->clauses)
		{
			const List *clause = lfirst(cell);

			query->row[list_nth_int(clause, (int) (choices % list_length(clause)))] = GIN_TRUE;
			choices /= list_length(clause);
		}
		if (judge(query) != GIN_TRUE)
			return false;
	}
	return ways <= MAX_TRIED_ROWS;
}

/* No operator here matches a NULL element. */
static List *
ranges_of(const GinQuery *query, const List *keys)
{
	List *ranges = NIL;

	for (int i = 0; i < list_length(keys); i++)
	{
		int key = list_nth_int(keys, i);

		if (query->is_null != NULL && query->is_null[key])
			continue;

		OlapBytes term = gin_term(query->class, query->keys[key]);
		bool is_prefix = query->is_prefix != NULL && query->is_prefix[key];

		ranges = lappend(ranges, is_prefix ? terms_starting_with(term) : terms_between(term, term));
	}
	return ranges;
}

static OlapTermRange *
marker(TermTag tag)
{
	OlapBytes term = make_term(tag, "", 0);

	return terms_between(term, term);
}

/* The rows that GIN would look at. */
static OlapTermClause *
clause_of_mode(const GinQuery *query)
{
	List *keys = NIL;

	if (query->mode == GIN_SEARCH_MODE_ALL)
		return make_clause(list_make1(marker(TERM_NULL)), true);
	for (int key = 0; key < query->key_count; key++)
		keys = lappend_int(keys, key);

	List *ranges = ranges_of(query, keys);

	if (query->mode == GIN_SEARCH_MODE_INCLUDE_EMPTY)
		ranges = lappend(ranges, marker(TERM_NO_KEYS));
	return make_clause(ranges, false);
}

static OlapSearch *
state_clauses(const GinQuery *query)
{
	bool exact = gin_terms_are_exact(query->class) && clauses_suffice(query);
	List *clauses = NIL;
	ListCell *cell;

	for (int key = 0; key < query->key_count; key++)
	{
		if (query->is_forbidden[key])
			clauses = lappend(clauses, make_clause(ranges_of(query, list_make1_int(key)), true));
	}
	foreach(cell, query->clauses)
		clauses = lappend(clauses, make_clause(ranges_of(query, lfirst(cell)), false));
	if (query->clauses == NIL && (exact || query->mode != GIN_SEARCH_MODE_ALL))
		clauses = lappend(clauses, clause_of_mode(query));
	return make_search(clauses, exact);
}

static int
count_prefixes(const GinQuery *query)
{
	int count = 0;

	for (int key = 0; query->is_prefix != NULL && key < query->key_count; key++)
		count += query->is_prefix[key];
	return count;
}

OlapSearch *
gin_search(const GinClass *class, StrategyNumber strategy, Datum datum, Oid collation)
{
	GinQuery query = {class, strategy, datum, collation, .mode = GIN_SEARCH_MODE_DEFAULT};

	query.keys = (Datum *) DatumGetPointer(DirectFunctionCall7Coll(
		class->extract_query, collation, datum, PointerGetDatum(&query.key_count),
		UInt16GetDatum(strategy), PointerGetDatum(&query.is_prefix), PointerGetDatum(&query.extra),
		PointerGetDatum(&query.is_null), PointerGetDatum(&query.mode)));
	if (query.keys == NULL)
		query.key_count = 0;
	if (query.key_count > MAX_KEYS || count_prefixes(&query) > MAX_PREFIXES)
		return NULL;
	query.row = palloc(query.key_count * sizeof(GinTernaryValue));
	query.is_forbidden = palloc0(query.key_count * sizeof(bool));
	query.is_used = palloc0(query.key_count * sizeof(bool));

	fill_row(&query, GIN_MAYBE);
	if ((query.key_count == 0 && query.mode == GIN_SEARCH_MODE_DEFAULT) ||
		judge(&query) == GIN_FALSE)
		return make_search(list_make1(make_clause(NIL, false)), true);
	find_single_keys(&query);
	for (int found = 0; found < MAX_ALTERNATIONS && find_alternation(&query);)
		found++;
	return state_clauses(&query);
}
