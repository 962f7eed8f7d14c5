#include "postgres.h"

#include <limits.h>

#include "terms/term.h"

OlapBytes
make_term(TermTag tag, const void *bytes, size_t size)
{
	char *term = palloc(size + 1);

	term[0] = (char) tag;
	memcpy(term + 1, bytes, size);
	return (OlapBytes){term, size + 1};
}

static OlapTermRange *
make_range(OlapBytes first, OlapBytes end)
{
	OlapTermRange *range = palloc(sizeof(OlapTermRange));

	*range = (OlapTermRange){first, end};
	return range;
}

OlapTermRange *
terms_between(OlapBytes first, OlapBytes last)
{
	return make_range(
		first, (OlapBytes){memcpy(palloc0(last.size + 1), last.data, last.size), last.size + 1});
}

OlapTermRange *
terms_starting_with(OlapBytes prefix)
{
	unsigned char *end = memcpy(palloc(prefix.size), prefix.data, prefix.size);
	size_t size = prefix.size;

	/* The tag ends this. */
	while (end[size - 1] == UCHAR_MAX)
		size--;
	end[size - 1]++;
	return make_range(prefix, (OlapBytes){(char *) end, size});
}

OlapTermClause *
make_clause(List *ranges, bool negated)
{
	OlapTermClause *clause = palloc(sizeof(OlapTermClause));
	OlapTermRange *items = palloc(list_length(ranges) * sizeof(OlapTermRange));

	for (int i = 0; i < list_length(ranges); i++)
		items[i] = *(OlapTermRange *) list_nth(ranges, i);
	*clause = (OlapTermClause){items, list_length(ranges), negated};
	return clause;
}

OlapSearch *
make_search(List *clauses, bool exact)
{
	if (clauses == NIL)
		return NULL;

	OlapSearch *search = palloc(sizeof(OlapSearch));
	OlapTermClause *items = palloc(list_length(clauses) * sizeof(OlapTermClause));

	for (int i = 0; i < list_length(clauses); i++)
		items[i] = *(OlapTermClause *) list_nth(clauses, i);
	*search = (OlapSearch){.clauses = items, .clause_count = list_length(clauses), .exact = exact};
	return search;
}

static List *
clauses_of(const OlapSearch *search)
{
	List *clauses = NIL;

	for (int i = 0; search != NULL && i < search->clause_count; i++)
		clauses = lappend(clauses, unconstify(OlapTermClause *, &search->clauses[i]));
	return clauses;
}

OlapSearch *
search_both(OlapSearch *left, OlapSearch *right)
{
	return make_search(list_concat(clauses_of(left), clauses_of(right)), false);
}

OlapSearch *
search_any(List *searches)
{
	List *ranges = NIL;
	ListCell *cell;

	if (list_length(searches) == 1)
		return search_both(linitial(searches), NULL);
	foreach(cell, searches)
	{
		const OlapTermClause *last = lfirst(cell) != NULL ? llast(clauses_of(lfirst(cell))) : NULL;

		if (last == NULL || last->negated)
			return NULL;
		for (int i = 0; i < last->range_count; i++)
			ranges = lappend(ranges, unconstify(OlapTermRange *, &last->ranges[i]));
	}
	return make_search(list_make1(make_clause(ranges, false)), false);
}
