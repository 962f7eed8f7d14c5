/* Finding the conditions that a term index can serve. They work on prepared trees. */
#pragma once

#include "expression/collation.h"
#include "expression/translator.h"
#include "terms/column.h"

/* A condition, as a search of one index of the scan's column `input`. */
typedef struct SearchableCondition
{
	OlapIndexKind index; /* 0 if no index could serve it */
	int input;
	OlapSearch *search; /* NULL if the column lacks the index, or it would pass every row */
} SearchableCondition;

/* `columns` has an entry for each input. NULL if no index could serve the condition. */
extern const OlapSearch *find_search(const TermColumn *columns, Node *condition);

/* The rest is shared by the files that recognise each family of conditions. */

/* The input that the node is, but for a change of its type's name; or -1. */
extern int searched_input(Node *node);
extern SearchableCondition searchable(int input, OlapIndexKind index);
extern bool has_index(const TermColumn *columns, SearchableCondition condition);

extern SearchableCondition find_text_search(const TermColumn *columns, Node *condition);
extern SearchableCondition find_json_search(const TermColumn *columns, Node *condition);
extern SearchableCondition find_array_search(const TermColumn *columns, Node *condition);
extern SearchableCondition find_geo_search(const TermColumn *columns, Node *condition);
