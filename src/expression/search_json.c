/* Containment, keys, JSON paths, and the text of a field. */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#include "expression/search.h"
#include "terms/gin_search.h"

/* A longer number, or a longer list of texts, is scanned for. */
#define MAX_NUMBER_LENGTH 1000
#define MAX_FIELD_TEXTS 1024

static OlapSearch *
search_paths(StrategyNumber strategy, Datum query)
{
	return gin_search(&gin_jsonb_path_class, strategy, query, InvalidOid);
}

static OlapSearch *
search_keys(StrategyNumber strategy, Datum query)
{
	return gin_search(&gin_jsonb_class, strategy, query, InvalidOid);
}

static SearchableCondition
match_document(const TermColumn *columns, Node *document, StrategyNumber strategy, Node *operand)
{
	SearchableCondition found = searchable(searched_input(document), OLAP_INDEX_JSON);
	Datum query;

	if (!constant_datum(operand, &query))
		return (SearchableCondition){0};
	if (!has_index(columns, found))
		return found;
	if (strategy == JsonbContainsStrategyNumber)
		found.search = search_paths(strategy, query);
	else if (strategy >= JsonbJsonpathExistsStrategyNumber)
		found.search = search_both(search_paths(strategy, query), search_keys(strategy, query));
	if (found.search == NULL)
		found.search = search_keys(strategy, query);
	return found;
}

/* The input of `input -> 'a' ->> 'b'`, or -1. Lists the keys' datums. */
static int
follow_keys(Node *field, Oid function, List **keys)
{
	Builtin call = builtin_call(field);
	Datum key;

	if (call.function != function || !constant_datum(lsecond(call.args), &key))
		return -1;
	*keys = lcons(DatumGetPointer(key), *keys);

	int input = searched_input(linitial(call.args));

	return input >= 0 ? input : follow_keys(linitial(call.args), F_JSONB_OBJECT_FIELD, keys);
}

static OlapSearch *
search_field(List *keys, const char *value, bool is_string)
{
	StringInfoData json;
	ListCell *cell;

	initStringInfo(&json);
	foreach(cell, keys)
	{
		appendStringInfoChar(&json, '{');
		escape_json(&json, text_to_cstring(lfirst(cell)));
		appendStringInfoChar(&json, ':');
	}
	if (is_string)
		escape_json(&json, value);
	else
		appendStringInfoString(&json, value);
	for (int i = 0; i < list_length(keys); i++)
		appendStringInfoChar(&json, '}');
	return search_paths(JsonbContainsStrategyNumber,
						DirectFunctionCall1(jsonb_in, CStringGetDatum(json.data)));
}

/* Adds a search for each kind of value that is printed as `printed`. */
static List *
add_field_searches(List *searches, List *keys, Datum printed)
{
	const char *value = TextDatumGetCString(printed);
	int length = (int) strlen(value);

	if (value[0] == '{' || value[0] == '[' || length > MAX_NUMBER_LENGTH)
		return lappend(searches,
					   search_keys(JsonbExistsStrategyNumber, PointerGetDatum(llast(keys))));
	if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0 ||
		(IsValidJsonNumber(value, length) && strpbrk(value, "eE") == NULL))
		searches = lappend(searches, search_field(keys, value, false));
	return lappend(searches, search_field(keys, value, true));
}

/* `texts` is a text, or an array of them. */
static SearchableCondition
match_field(const TermColumn *columns, Node *field, Node *texts, Oid collation)
{
	List *keys = NIL;
	SearchableCondition found =
		searchable(follow_keys(field, F_JSONB_OBJECT_FIELD_TEXT, &keys), OLAP_INDEX_JSON);
	List *searches = NIL;
	Datum datum;
	Datum *items = &datum;
	bool *nulls = &(bool){false};
	int count = 1;

	if (found.index == 0 || !constant_datum(texts, &datum) ||
		!collation_is_deterministic(collation))
		return (SearchableCondition){0};
	if (exprType(texts) == TEXTARRAYOID)
		deconstruct_array(DatumGetArrayTypeP(datum), TEXTOID, -1, false, TYPALIGN_INT, &items,
						  &nulls, &count);
	else if (engine_type_of(texts) != OLAP_TEXT)
		return (SearchableCondition){0};
	if (!has_index(columns, found) || count > MAX_FIELD_TEXTS)
		return found;
	for (int i = 0; i < count; i++)
		searches = nulls[i] ? searches : add_field_searches(searches, keys, items[i]);
	found.search = search_any(searches);
	return found;
}

static StrategyNumber
strategy_of(Oid function)
{
	switch (function)
	{
		case F_JSONB_CONTAINS:
			return JsonbContainsStrategyNumber;
		case F_JSONB_EXISTS:
			return JsonbExistsStrategyNumber;
		case F_JSONB_EXISTS_ANY:
			return JsonbExistsAnyStrategyNumber;
		case F_JSONB_EXISTS_ALL:
			return JsonbExistsAllStrategyNumber;
		case F_JSONB_PATH_EXISTS_OPR:
			return JsonbJsonpathExistsStrategyNumber;
		case F_JSONB_PATH_MATCH_OPR:
			return JsonbJsonpathPredicateStrategyNumber;
		default:
			return InvalidStrategy;
	}
}

SearchableCondition
find_json_search(const TermColumn *columns, Node *condition)
{
	Builtin call = builtin_call(condition);

	if (IsA(condition, ScalarArrayOpExpr))
	{
		const ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) condition;

		if (list->useOr && list->opno == TextEqualOperator)
			return match_field(columns, linitial(list->args), lsecond(list->args),
							   list->inputcollid);
	}
	else if (call.function == F_TEXTEQ)
	{
		int field = IsA(linitial(call.args), Const) ? 1 : 0;

		return match_field(columns, list_nth(call.args, field), list_nth(call.args, 1 - field),
						   call.collation);
	}
	else if (call.function == F_JSONB_CONTAINED)
		return match_document(columns, lsecond(call.args), JsonbContainsStrategyNumber,
							  linitial(call.args));
	else if (strategy_of(call.function) != InvalidStrategy)
		return match_document(columns, linitial(call.args), strategy_of(call.function),
							  lsecond(call.args));
	return (SearchableCondition){0};
}
