/* Full-text matches, LIKE and regular expressions. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/string.h"
#include "tsearch/ts_cache.h"
#include "tsearch/ts_utils.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "bridge/locales.h"
#include "expression/search.h"
#include "terms/gin_search.h"

static SearchableCondition
match_words(const TermColumn *columns, Node *document, Oid config, Node *query)
{
	SearchableCondition found = searchable(searched_input(document), OLAP_INDEX_TEXT);
	Datum words;

	if (found.index == 0 || columns[found.input].text_config != config ||
		!constant_datum(query, &words))
		return (SearchableCondition){0};
	if (has_index(columns, found))
		found.search = gin_search(&gin_tsvector_class, TSearchStrategyNumber, words, InvalidOid);
	return found;
}

static SearchableCondition
match_vector(const TermColumn *columns, Node *vector, Node *query)
{
	Builtin call = builtin_call(vector);
	Datum config;

	if (call.function == F_TO_TSVECTOR_TEXT)
		return match_words(columns, linitial(call.args), getTSCurrentConfig(false), query);
	if (call.function == F_TO_TSVECTOR_REGCONFIG_TEXT &&
		constant_datum(linitial(call.args), &config))
		return match_words(columns, lsecond(call.args), DatumGetObjectId(config), query);
	return match_words(columns, vector, InvalidOid, query);
}

/* pg_trgm reads every regular expression as if it ignored case, in the database's own locale. */
static bool
has_true_trigrams(StrategyNumber strategy, Datum pattern, Oid collation)
{
	const char *source = TextDatumGetCString(pattern);

	/* From version 18, ICU folds its letters too, and a final sigma differently from another. */
	if (strategy == TRIGRAM_LIKE)
		return collation_is_deterministic(collation) &&
			   (PG_VERSION_NUM < 180000 || pg_is_ascii(source) || default_collation_is_libc());

	bool has_options = strncmp(source, "***", 3) == 0 ||
					   (strncmp(source, "(?", 2) == 0 && isalpha((unsigned char) source[2]) &&
						strncmp(source, "(?i)", 4) != 0);

	return collation == DEFAULT_COLLATION_OID && default_collation_is_libc() &&
		   (strategy == TRIGRAM_ILIKE || !has_options);
}

/* A wrong regular expression raises its error only if a row reaches it. */
static OlapSearch *
search_trigrams(StrategyNumber strategy, Datum pattern, Oid collation)
{
	MemoryContext memory = CurrentMemoryContext;
	OlapSearch *volatile search = NULL;

	PG_TRY();
	{
		search = gin_search(gin_trigram_class(), strategy, pattern, collation);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_INVALID_REGULAR_EXPRESSION)
			PG_RE_THROW();
		MemoryContextSwitchTo(memory);
		FlushErrorState();
	}
	PG_END_TRY();
	return search;
}

static SearchableCondition
match_pattern(const TermColumn *columns, Builtin call, StrategyNumber strategy)
{
	SearchableCondition found = searchable(searched_input(linitial(call.args)), OLAP_INDEX_TRIGRAM);
	Datum pattern;

	if (!constant_datum(lsecond(call.args), &pattern) ||
		!has_true_trigrams(strategy, pattern, call.collation))
		return (SearchableCondition){0};
	if (has_index(columns, found))
		found.search = search_trigrams(strategy, pattern, call.collation);
	return found;
}

SearchableCondition
find_text_search(const TermColumn *columns, Node *condition)
{
	Builtin call = builtin_call(condition);

	switch (call.function)
	{
		case F_TS_MATCH_VQ:
			return match_vector(columns, linitial(call.args), lsecond(call.args));
		case F_TS_MATCH_QV:
			return match_vector(columns, lsecond(call.args), linitial(call.args));
		case F_TS_MATCH_TQ:
			return match_words(columns, linitial(call.args), getTSCurrentConfig(false),
							   lsecond(call.args));
		case F_TEXTLIKE:
			return match_pattern(columns, call, TRIGRAM_LIKE);
		case F_TEXTICLIKE:
			return match_pattern(columns, call, TRIGRAM_ILIKE);
		case F_TEXTREGEXEQ:
			return match_pattern(columns, call, TRIGRAM_REGEX);
		case F_TEXTICREGEXEQ:
			return match_pattern(columns, call, TRIGRAM_REGEX_IGNORING_CASE);
		default:
			return (SearchableCondition){0};
	}
}
