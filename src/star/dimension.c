#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_collation_d.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/ruleutils.h"

#include "bridge/codec.h"
#include "bridge/locales.h"
#include "expression/pushable.h"
#include "expression/zone.h"
#include "star/dimension.h"

#define STABLE_HINT "A dimension's value may depend only on its column and the table's time_zone."

typedef struct Coverage
{
	int position;
	Node *expression;
} Coverage;

uint64
fingerprint_of(const char *text)
{
	uint64 hash = hash_bytes_extended((const unsigned char *) text, (int) strlen(text), 0);

	return hash != 0 ? hash : 1;
}

static Node *
resolve_column(ParseState *parser, ColumnRef *reference)
{
	return copyObject(parser->p_ref_hook_state);
}

/* As a time, such a word would mean another at each reading. */
static bool
refuse_relative_times(Node *node, void *context)
{
	static const char *const words[] = {"now", "today", "tomorrow", "yesterday"};
	const A_Const *constant = node != NULL && IsA(node, A_Const) ? (A_Const *) node : NULL;

	for (size_t i = 0; constant != NULL && IsA(&constant->val, String) && i < lengthof(words); i++)
	{
		const char *text = constant->val.sval.sval;

		if (strstr(asc_tolower(text, strlen(text)), words[i]) != NULL)
			star_refuse(psprintf("a dimension has the time '%s'", text), STABLE_HINT);
	}
	return raw_expression_tree_walker(node, refuse_relative_times, context);
}

static bool
refuse_foreign_function(Oid function, void *context)
{
	if (function >= FirstUnpinnedObjectId)
		star_refuse(psprintf("function %s is not built in", format_procedure(function)), NULL);
	return false;
}

/* Sets *has_times if a constant is a date or a time. Others, such as a regclass, can go stale. */
static bool
check_objects(Node *node, void *has_times)
{
	if (node == NULL)
		return false;
	if (IsA(node, Const))
	{
		Oid element = get_element_type(exprType(node));
		Oid type = OidIsValid(element) ? element : exprType(node);
		OlapType stored = codec_engine_type(type);

		if (stored == OLAP_OPAQUE && type != INTERVALOID && type != BPCHAROID && type != JSONBOID)
			star_refuse(psprintf("a dimension has a constant of type %s", format_type_be(type)),
						NULL);
		*(bool *) has_times |=
			stored == OLAP_DATE || stored == OLAP_TIMESTAMP || stored == OLAP_TIMESTAMPTZ;
	}
	check_functions_in_node(node, refuse_foreign_function, NULL);
	return expression_tree_walker(node, check_objects, has_times);
}

static bool
check_stability(Oid function, void *uses_zone)
{
	switch (function)
	{
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_DATE_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_TIMESTAMP_TIMESTAMPTZ:
		case F_TIMESTAMPTZ_DATE:
		case F_TIMESTAMPTZ_MI_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMPTZ_TIMESTAMP:
			*(bool *) uses_zone = true;
			return false;
		/* These are declared immutable, but follow a setting. */
		case F_BYTEAOUT:
		case F_FLOAT4OUT:
		case F_FLOAT8OUT:
			break;
		default:
			if (func_volatile(function) == PROVOLATILE_IMMUTABLE)
				return false;
	}
	star_refuse(psprintf("function %s is not immutable", format_procedure(function)), STABLE_HINT);
	return true;
}

static bool
check_functions(Node *node, void *uses_zone)
{
	return node != NULL && (check_functions_in_node(node, check_stability, uses_zone) ||
							expression_tree_walker(node, check_functions, uses_zone));
}

/* Collects the zones that calls name. */
static bool
find_zone_names(Node *node, List **names)
{
	const FuncExpr *call = node != NULL && IsA(node, FuncExpr) ? (FuncExpr *) node : NULL;
	Node *name = NULL;

	if (call != NULL &&
		(call->funcid == F_TIMEZONE_TEXT_TIMESTAMP || call->funcid == F_TIMEZONE_TEXT_TIMESTAMPTZ))
		name = linitial(call->args);
	if (call != NULL && call->funcid == F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT)
		name = lthird(call->args);
	if (name != NULL && (!IsA(name, Const) || zone_named(((Const *) name)->constvalue) == NULL))
		star_refuse("a dimension has a time zone that is no constant with one meaning",
					"Use a name such as 'Europe/Berlin'.");
	if (name != NULL)
		*names = lappend(*names, name);
	return expression_tree_walker(node, find_zone_names, names);
}

/* What those names mean now: settings decide that of an abbreviation. */
static const char *
resolve_zones(List *names)
{
	const char *zones = "";
	ListCell *cell;

	foreach(cell, names)
	{
		const pg_tz *zone = zone_named(lfirst_node(Const, cell)->constvalue);

		zones =
			psprintf("%s %s", zones, zone ? pg_get_timezone_name(unconstify(pg_tz *, zone)) : "");
	}
	return zones;
}

static const char *
describe_collation(Oid collation)
{
	if (!OidIsValid(collation))
		return "";
	return collation == DEFAULT_COLLATION_OID ? database_locale() : get_collation_name(collation);
}

static Node *
replace_column(Node *node, void *replacement)
{
	if (node != NULL && IsA(node, Var))
		return replacement;
	return expression_tree_mutator(node, replace_column, replacement);
}

/* Of its text without the column's name, so that it survives a rename, a dump and an upgrade. */
static uint64
fingerprint_expression(Node *expression, const Var *column, const Dimension *dimension)
{
	pg_tz *zone = unconstify(pg_tz *, dimension->zone);
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = 1;
	parameter->paramtype = column->vartype;
	parameter->paramtypmod = column->vartypmod;
	return fingerprint_of(
		psprintf("%s\n%s\n%s\n%s", zone != NULL ? pg_get_timezone_name(zone) : "",
				 dimension->named_zones, describe_collation(column->varcollid),
				 deparse_expression(replace_column(expression, parameter), NIL, false, false)));
}

static Node *
transform(const DimensionSyntax *syntax, const char *value, Var *column)
{
	ParseState *parser = make_parsestate(NULL);
	ErrorContextCallback context;

	parser->p_sourcetext = value;
	parser->p_pre_columnref_hook = resolve_column;
	parser->p_ref_hook_state = column;
	star_push_error_context(&context, value);

	Node *expression = transformExpr(parser, syntax->expression, EXPR_KIND_GROUP_BY);

	assign_expr_collations(parser, expression);
	error_context_stack = context.previous;
	free_parsestate(parser);
	return expression;
}

Dimension *
dimension_analyze(const DimensionSyntax *syntax, const char *value, Var *column, AttrNumber attnum)
{
	bool has_times = false;
	bool uses_zone = false;

	if (IsA(syntax->expression, ColumnRef))
		return NULL;
	if (getBaseType(column->vartype) >= FirstUnpinnedObjectId)
		star_refuse(psprintf("column \"%s\" is in an expression, but its type is not built in",
							 syntax->column),
					"Make the column itself the dimension.");

	Node *parsed = transform(syntax, value, column);
	const char *refusal = olap_expression_refusal((Expr *) parsed);

	if (refusal != NULL)
		star_refuse(psprintf("a dimension cannot be computed: %s", refusal), NULL);
	check_objects(parsed, &has_times);
	if (has_times)
		refuse_relative_times(syntax->expression, NULL);

	Dimension *dimension = palloc0(sizeof(Dimension));

	dimension->attnum = attnum;
	dimension->expression = expression_planner((Expr *) parsed);
	check_functions((Node *) dimension->expression, &uses_zone);
	if (!contain_var_clause((Node *) dimension->expression))
		star_refuse("a dimension is constant", NULL);
	dimension->zone = uses_zone ? session_timezone : NULL;
	find_zone_names((Node *) dimension->expression, &dimension->zone_names);
	dimension->named_zones = resolve_zones(dimension->zone_names);
	dimension->fingerprint = fingerprint_expression(parsed, column, dimension);
	return IsA(dimension->expression, Var) ? NULL : dimension;
}

static Node *
move_column(Node *node, void *position)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, move_column, position);

	Var *moved = copyObject((Var *) node);

	moved->varattno = (AttrNumber) (*(int *) position + 1);
	return (Node *) moved;
}

/* PostgreSQL relabels a domain as its base type, and varchar as text; the engine sees the column.
 */
static bool
is_column(const Expr *expression)
{
	if (!IsA(expression, RelabelType))
		return IsA(expression, Var);

	const RelabelType *relabel = (const RelabelType *) expression;
	Oid base = getBaseType(exprType((Node *) relabel->arg));

	return IsA(relabel->arg, Var) &&
		   (base == relabel->resulttype || (base == VARCHAROID && relabel->resulttype == TEXTOID));
}

static bool
reads_outside(Node *node, void *context)
{
	const Coverage *coverage = context;

	if (node == NULL || equal(node, coverage->expression))
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varattno == coverage->position + 1;

	const Aggref *call = IsA(node, Aggref) ? (Aggref *) node : NULL;

	if (call != NULL && call->aggdistinct == NIL && list_length(call->args) == 1 &&
		is_column(linitial_node(TargetEntry, call->args)->expr))
		return reads_outside((Node *) call->aggfilter, context);
	return expression_tree_walker(node, reads_outside, context);
}

bool
dimension_covers(const Dimension *dimension, int position, List *expressions)
{
	if ((dimension->zone != NULL && dimension->zone != session_timezone) ||
		strcmp(resolve_zones(dimension->zone_names), dimension->named_zones) != 0)
		return false;

	Coverage coverage = {position, move_column((Node *) dimension->expression, &position)};

	return !reads_outside((Node *) expressions, &coverage);
}
