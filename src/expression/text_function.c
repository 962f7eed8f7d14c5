/* The functions of text that the engine has kernels for. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"

#include "expression/collation.h"
#include "expression/translator.h"

#define MAX_COPIED_CONSTANT 8192

static OlapExpr *
translate_function(OlapTranslator *translator, Node *node, OlapFunction function, List *args)
{
	OlapExpr *expr = translate_as_function(translator, node, function, args);

	expr->utf8 = GetDatabaseEncoding() == PG_UTF8;
	return expr;
}

/* NULL unless the node is a constant that is not NULL. */
static char *
constant_text(Node *node)
{
	Datum datum;

	return constant_datum(node, &datum) ? TextDatumGetCString(datum) : NULL;
}

/* The engine would copy it for every row of a batch. A host call's results have a limit. */
static bool
is_long_constant(Node *node)
{
	const char *constant = constant_text(node);

	return constant != NULL && strlen(constant) > MAX_COPIED_CONSTANT;
}

/* True if argument `position` is an integer constant of at least `min`. */
static bool
is_at_least(List *args, int position, int32 min)
{
	Datum datum;

	return constant_datum(list_nth(args, position), &datum) && DatumGetInt32(datum) >= min;
}

/* It does not in Turkish. */
static bool
ascii_changes_case_plainly(Oid collation)
{
	static const char upper[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	static const char lower[] = "abcdefghijklmnopqrstuvwxyz";

	return collation_is_deterministic(collation) &&
		   strcmp(str_tolower(upper, strlen(upper), collation), lower) == 0 &&
		   strcmp(str_toupper(lower, strlen(lower), collation), upper) == 0;
}

static OlapExpr *
translate_case_change(OlapTranslator *translator, Node *node, Builtin call)
{
	if (!ascii_changes_case_plainly(call.collation))
		return NULL;

	OlapExpr *expr = translate_function(
		translator, node, call.function == F_LOWER_TEXT ? OLAP_LOWER : OLAP_UPPER, call.args);

	expr->ascii_case = collation_has_c_letters(call.collation);
	return expr;
}

/* As a range in byte order, which prunes. NULL if the prefix has no successor of its length. */
static OlapExpr *
translate_prefix_test(OlapTranslator *translator, Node *operand, const char *prefix)
{
	size_t size = strlen(prefix);

	if (size == 0 || (unsigned char) prefix[size - 1] == UCHAR_MAX)
		return NULL;

	OlapExpr *column = translate_node(translator, operand);
	char *successor = pstrdup(prefix);

	successor[size - 1]++;
	return build_and(build_comparison(OLAP_GREATER_EQUAL, column, build_text(prefix, size)),
					 build_comparison(OLAP_LESS, column, build_text(successor, size)));
}

/* Only a column is worth comparing twice. */
static bool
is_column(Node *node)
{
	return IsA(IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : node, Var);
}

/* The literal that a pattern starts with, and in *rest what follows it. */
static char *
split_pattern(const char *pattern, const char **rest)
{
	char *literal = palloc(strlen(pattern) + 1);
	char *out = literal;

	for (; *pattern != '\0' && *pattern != '%' && *pattern != '_'; pattern++)
		*out++ = *pattern == '\\' ? *++pattern : *pattern;
	*out = '\0';
	*rest = pattern;
	return literal;
}

/* Such a pattern raises an error, but only for the rows that match up to its end. */
static bool
ends_in_escape(const char *pattern)
{
	bool escaping = false;

	for (; *pattern != '\0'; pattern++)
		escaping = !escaping && *pattern == '\\';
	return escaping;
}

static OlapExpr *
translate_match(OlapTranslator *translator, Node *operand, const char *pattern)
{
	const char *rest;
	const char *literal = split_pattern(pattern, &rest);
	OlapExpr *expr = NULL;

	if (*rest == '\0')
		return build_comparison(OLAP_EQUAL, translate_node(translator, operand),
								build_text(literal, strlen(literal)));
	if (is_column(operand) && rest[strspn(rest, "%")] == '\0')
		expr = translate_prefix_test(translator, operand, literal);
	if (expr != NULL)
		return expr;

	/* The engine's LIKE serves every value, so it needs no host function. */
	expr = build_node(
		OLAP_EXPR_FUNCTION, OLAP_BOOL,
		list_make2(translate_node(translator, operand), build_text(pattern, strlen(pattern))));
	expr->function = OLAP_LIKE;
	expr->utf8 = GetDatabaseEncoding() == PG_UTF8;
	return expr;
}

static OlapExpr *
translate_like(OlapTranslator *translator, Builtin call)
{
	Node *operand = linitial(call.args);
	char *pattern = constant_text(lsecond(call.args));

	if (pattern == NULL || ends_in_escape(pattern) || !collation_is_deterministic(call.collation))
		return NULL;
	/* PostgreSQL defines ILIKE as LIKE on both in lower case. */
	if (call.function == F_TEXTICLIKE || call.function == F_TEXTICNLIKE)
	{
		operand = (Node *) makeFuncExpr(F_LOWER_TEXT, TEXTOID, list_make1(operand), call.collation,
										call.collation, COERCE_EXPLICIT_CALL);
		pattern = str_tolower(pattern, strlen(pattern), call.collation);
	}

	OlapExpr *match = translate_match(translator, operand, pattern);

	return call.function == F_TEXTNLIKE || call.function == F_TEXTICNLIKE ? build_not(match)
																		  : match;
}

static OlapExpr *
translate_starts_with(OlapTranslator *translator, Builtin call)
{
	const char *prefix = constant_text(lsecond(call.args));

	if (prefix == NULL || !collation_is_deterministic(call.collation))
		return NULL;

	StringInfo pattern = makeStringInfo();

	for (; *prefix != '\0'; prefix++)
		appendStringInfo(pattern, "\\%c", *prefix);
	appendStringInfoChar(pattern, '%');
	return translate_match(translator, linitial(call.args), pattern->data);
}

static bool
plain_function(Builtin call, OlapFunction *function)
{
	const char *sought;

	switch (call.function)
	{
		case F_CHAR_LENGTH_TEXT:
		case F_CHARACTER_LENGTH_TEXT:
		case F_LENGTH_TEXT:
			*function = OLAP_LENGTH;
			return true;
		case F_POSITION_TEXT_TEXT:
		case F_STRPOS:
			*function = OLAP_STRPOS;
			return constant_text(lsecond(call.args)) != NULL &&
				   collation_is_deterministic(call.collation);
		case F_SUBSTR_TEXT_INT4:
		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			*function = OLAP_SUBSTRING;
			return is_at_least(call.args, 1, PG_INT32_MIN) &&
				   (list_length(call.args) == 2 || is_at_least(call.args, 2, 0));
		case F_LEFT:
		case F_RIGHT:
			*function = call.function == F_LEFT ? OLAP_LEFT : OLAP_RIGHT;
			return is_at_least(call.args, 1, PG_INT32_MIN + 1);
		case F_SPLIT_PART:
			*function = OLAP_SPLIT_PART;
			sought = constant_text(lsecond(call.args));
			return sought != NULL && *sought != '\0' && is_at_least(call.args, 2, 1) &&
				   collation_is_deterministic(call.collation);
		case F_TEXTCAT:
			*function = OLAP_CONCATENATE;
			return !is_long_constant(linitial(call.args)) && !is_long_constant(lsecond(call.args));
		default:
			return false;
	}
}

OlapExpr *
translate_text_function(OlapTranslator *translator, Node *node, Builtin call)
{
	OlapFunction function;

	/* In the other encodings, the bytes of a character can appear inside others. */
	if (GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1)
		return NULL;
	switch (call.function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			return translate_case_change(translator, node, call);
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
			return translate_like(translator, call);
		case F_STARTS_WITH:
			return translate_starts_with(translator, call);
		default:
			return plain_function(call, &function)
					   ? translate_function(translator, node, function, call.args)
					   : NULL;
	}
}
