#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "star/syntax.h"
#include "store/options.h"

#define MAX_DEFINITION_BYTES 65536

#define FORM_HINT                                                                                  \
	"Write \"SELECT aggregates GROUP BY dimensions\", several of those separated by \";\", or "    \
	"\"auto\"."
#define AGGREGATE_HINT                                                                             \
	"A tree stores count(*), and count, sum, avg, min, max, bool_and, bool_or, "                   \
	"approx_count_distinct and approx_percentile of a column."
#define DIMENSION_HINT                                                                             \
	"A dimension is a column, or built-in functions and operators applied to one column."

static const struct
{
	const char *name;
	const char *schema;
	OlapMeasureKind kind;
} aggregates[] = {
	{"count", "pg_catalog", OLAP_MEASURE_COUNT},
	{"sum", "pg_catalog", OLAP_MEASURE_SUM},
	{"avg", "pg_catalog", OLAP_MEASURE_SUM},
	{"min", "pg_catalog", OLAP_MEASURE_MIN},
	{"max", "pg_catalog", OLAP_MEASURE_MAX},
	{"bool_and", "pg_catalog", OLAP_MEASURE_MIN},
	{"every", "pg_catalog", OLAP_MEASURE_MIN},
	{"bool_or", "pg_catalog", OLAP_MEASURE_MAX},
	{"approx_count_distinct", "olap", OLAP_MEASURE_DISTINCT_SKETCH},
	{"approx_percentile", "olap", OLAP_MEASURE_QUANTILE_SKETCH},
};

void
star_refuse(const char *reason, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid value for option \"" OPTION_STAR_TREE "\": %s", reason),
					hint != NULL ? errhint("%s", hint) : 0));
}

static void
point_into_value(void *value)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(value);
		errcontext("option \"" OPTION_STAR_TREE "\"");
	}
}

void
star_push_error_context(ErrorContextCallback *context, const char *value)
{
	*context = (ErrorContextCallback){.previous = error_context_stack,
									  .callback = point_into_value,
									  .arg = unconstify(char *, value)};
	error_context_stack = context;
}

void
star_fix_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

const char *
star_reference_name(const ColumnRef *reference)
{
	return strVal(linitial(reference->fields));
}

static bool
may_be_in_schema(List *name, const char *schema)
{
	return list_length(name) == 1 ||
		   (list_length(name) == 2 && strcmp(strVal(linitial(name)), schema) == 0);
}

static bool
is_plain_call(const FuncCall *call)
{
	return call->agg_order == NIL && call->agg_filter == NULL && call->over == NULL &&
		   !call->agg_distinct && !call->func_variadic;
}

static bool
is_column(Node *node)
{
	return IsA(node, ColumnRef) && list_length(((ColumnRef *) node)->fields) == 1 &&
		   IsA(linitial(((ColumnRef *) node)->fields), String);
}

/* Looking up a user's type could already run the user's code, in a domain's constraint. */
static bool
is_allowed(Node *node)
{
	switch (nodeTag(node))
	{
		case T_ColumnRef:
			return is_column(node);
		case T_FuncCall:
			return is_plain_call((FuncCall *) node) && !((FuncCall *) node)->agg_star &&
				   may_be_in_schema(((FuncCall *) node)->funcname, "pg_catalog");
		case T_A_Expr:
			return may_be_in_schema(((A_Expr *) node)->name, "pg_catalog");
		case T_TypeName:
			if (list_length(((TypeName *) node)->names) == 1)
				((TypeName *) node)->names =
					lcons(makeString("pg_catalog"), ((TypeName *) node)->names);
			return may_be_in_schema(((TypeName *) node)->names, "pg_catalog");
		case T_A_ArrayExpr:
		case T_A_Const:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NullTest:
		case T_TypeCast:
			return true;
		default:
			return false;
	}
}

static bool
collect_references(Node *node, void *references)
{
	if (node == NULL)
		return false;
	if (!is_allowed(node))
		star_refuse("a dimension has an expression that is not allowed there", DIMENSION_HINT);
	if (IsA(node, ColumnRef))
		*(List **) references = lappend(*(List **) references, node);
	return raw_expression_tree_walker(node, collect_references, references);
}

static void
add_dimension(TreeSyntax *tree, Node *expression)
{
	DimensionSyntax *dimension = palloc(sizeof(DimensionSyntax));
	List *references = NIL;
	ListCell *cell;

	collect_references(expression, &references);
	if (references == NIL)
		star_refuse("a dimension reads no column", DIMENSION_HINT);
	*dimension = (DimensionSyntax){expression, star_reference_name(linitial(references))};
	foreach(cell, references)
	{
		if (strcmp(star_reference_name(lfirst(cell)), dimension->column) != 0)
			star_refuse(psprintf("a dimension reads both \"%s\" and \"%s\"", dimension->column,
								 star_reference_name(lfirst(cell))),
						DIMENSION_HINT);
	}
	foreach(cell, tree->dimensions)
	{
		if (strcmp(((DimensionSyntax *) lfirst(cell))->column, dimension->column) == 0)
			star_refuse(psprintf("two dimensions read column \"%s\"", dimension->column),
						"Keep the finer one: it also serves what can be computed from it.");
	}
	tree->dimensions = lappend(tree->dimensions, dimension);
	tree->references = list_concat(tree->references, references);
}

/* False if it is no call of an aggregate that can be stored. */
static bool
add_measure(TreeSyntax *tree, Node *item)
{
	const FuncCall *call = IsA(item, FuncCall) ? (FuncCall *) item : NULL;

	for (size_t i = 0; call != NULL && i < lengthof(aggregates); i++)
	{
		OlapMeasureKind kind = aggregates[i].kind;
		int count = list_length(call->args);

		if (strcmp(strVal(llast(call->funcname)), aggregates[i].name) != 0 ||
			!may_be_in_schema(call->funcname, aggregates[i].schema) || !is_plain_call(call))
			continue;
		if (kind == OLAP_MEASURE_COUNT &&
			(call->agg_star || (count == 1 && IsA(linitial(call->args), A_Const))))
			return true;
		/* One sketch serves every fraction. */
		if (kind == OLAP_MEASURE_QUANTILE_SKETCH && count == 2 && IsA(lsecond(call->args), A_Const))
			count = 1;
		if (count != 1 || !is_column(linitial(call->args)))
			star_refuse(psprintf("the argument of %s is not a column", aggregates[i].name),
						AGGREGATE_HINT);

		MeasureSyntax *measure = palloc(sizeof(MeasureSyntax));

		*measure =
			(MeasureSyntax){kind, aggregates[i].name, star_reference_name(linitial(call->args))};
		tree->measures = lappend(tree->measures, measure);
		tree->references = lappend(tree->references, linitial(call->args));
		return true;
	}
	return false;
}

/* What GROUP BY 2 stands for; else the item itself. */
static Node *
resolve_ordinal(Node *item, List *targets)
{
	if (!IsA(item, A_Const) || !IsA(&((A_Const *) item)->val, Integer))
		return item;

	int position = intVal(&((A_Const *) item)->val);

	if (position < 1 || position > list_length(targets))
		star_refuse(psprintf("GROUP BY position %d is not in the select list", position), NULL);
	return list_nth_node(ResTarget, targets, position - 1)->val;
}

static TreeSyntax *
read_tree(Node *statement, const char *text)
{
	TreeSyntax *tree = palloc0(sizeof(TreeSyntax));
	SelectStmt *allowed = makeNode(SelectStmt);
	List *grouped = NIL;
	ListCell *cell;

	if (!IsA(statement, SelectStmt))
		star_refuse("a tree is not a SELECT", FORM_HINT);
	allowed->targetList = ((SelectStmt *) statement)->targetList;
	allowed->groupClause = ((SelectStmt *) statement)->groupClause;
	allowed->limitOption = ((SelectStmt *) statement)->limitOption;
	if (!equal(allowed, statement))
		star_refuse("a tree has a clause other than SELECT and GROUP BY", FORM_HINT);
	if (list_length(allowed->groupClause) > OLAP_MAX_DIMENSIONS)
		star_refuse(psprintf("a tree has more than %d dimensions", OLAP_MAX_DIMENSIONS), NULL);
	if (list_length(allowed->targetList) > OLAP_MAX_MEASURES)
		star_refuse(psprintf("a tree has more than %d aggregates", OLAP_MAX_MEASURES), NULL);

	tree->text = text;
	foreach(cell, allowed->groupClause)
	{
		grouped = lappend(grouped, resolve_ordinal(lfirst(cell), allowed->targetList));
		add_dimension(tree, llast(grouped));
	}
	foreach(cell, allowed->targetList)
	{
		Node *item = lfirst_node(ResTarget, cell)->val;

		if (add_measure(tree, item) || list_member_ptr(grouped, item))
			continue;
		/* Checking an expression also qualifies its types, as those of GROUP BY are by now. */
		if (!IsA(item, FuncCall) || is_allowed(item))
			collect_references(item, &tree->references);
		if (!list_member(grouped, item))
			star_refuse(psprintf("item %d of a select list is neither a dimension nor an aggregate "
								 "that can be stored",
								 foreach_current_index(cell) + 1),
						AGGREGATE_HINT);
	}
	return tree;
}

static List *
parse_statements(const char *value)
{
	ErrorContextCallback context;
	int level = NewGUCNestLevel();

	star_fix_setting("standard_conforming_strings", "on");
	star_push_error_context(&context, value);

	List *statements = raw_parser(value, RAW_PARSE_DEFAULT);

	error_context_stack = context.previous;
	AtEOXact_GUC(false, level);
	return statements;
}

List *
star_parse(const char *value)
{
	static const char *const automatic[] = {"auto", NULL};
	List *trees = NIL;
	ListCell *cell;

	if (strlen(value) > MAX_DEFINITION_BYTES)
		star_refuse(psprintf("it is longer than %d bytes", MAX_DEFINITION_BYTES), NULL);
	if (option_find_choice(value, automatic) >= 0)
	{
		TreeSyntax *tree = palloc(sizeof(TreeSyntax));

		*tree = (TreeSyntax){.text = automatic[0], .automatic = true};
		return list_make1(tree);
	}

	List *statements = parse_statements(value);

	if (statements == NIL)
		star_refuse("it is empty", FORM_HINT);
	if (list_length(statements) > OLAP_MAX_STAR_TREES)
		star_refuse(psprintf("it has more than %d trees", OLAP_MAX_STAR_TREES), NULL);
	foreach(cell, statements)
	{
		const RawStmt *raw = lfirst_node(RawStmt, cell);
		const char *start = value + raw->stmt_location;

		trees = lappend(trees, read_tree(raw->stmt, option_trim(raw->stmt_len > 0
																	? pnstrdup(start, raw->stmt_len)
																	: start)));
	}
	return trees;
}

uint32
star_parse_leaf_rows(const char *value)
{
	return (uint32) option_parse_count(OPTION_LEAF_ROWS, value, 1, PG_INT32_MAX);
}
