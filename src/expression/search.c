#include "postgres.h"

#include "expression/search.h"

int
searched_input(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return IsA(node, Var) ? ((Var *) node)->varattno - 1 : -1;
}

SearchableCondition
searchable(int input, OlapIndexKind index)
{
	return (SearchableCondition){input >= 0 ? index : 0, input};
}

bool
has_index(const TermColumn *columns, SearchableCondition condition)
{
	return condition.index != 0 && (columns[condition.input].indexes & condition.index) != 0;
}

const OlapSearch *
find_search(const TermColumn *columns, Node *condition)
{
	static SearchableCondition (*const families[])(const TermColumn *, Node *) = {
		find_text_search, find_json_search, find_array_search, find_geo_search};
	SearchableCondition found = {0};

	for (size_t i = 0; i < lengthof(families) && found.index == 0; i++)
		found = families[i](columns, condition);
	if (found.index == 0 || (columns[found.input].possible & found.index) == 0)
		return NULL;
	if (found.search == NULL)
		found.search = palloc0(sizeof(OlapSearch));
	found.search->column = found.input;
	found.search->index = found.index;
	return found.search;
}
