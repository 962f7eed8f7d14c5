#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "bridge/settings.h"
#include "expression/collation.h"
#include "expression/translate.h"
#include "star/dimension.h"
#include "star/trees.h"
#include "store/options.h"

/* On the benchmark's data, up to 20 times as fast as 10,000, for 1.7 times the space. */
#define DEFAULT_LEAF_ROWS 100

typedef struct StarTrees
{
	Oid owner;
	pg_tz *zone;
	OlapTranslator *translator;
	List *texts;
	List *dimensions; /* the Dimensions of all trees that are expressions */
} StarTrees;

typedef struct Reader
{
	const Table *table;
	TupleDesc attributes;
	const char *value;
	StarTrees *trees;
} Reader;

typedef struct Role
{
	Oid user;
	int context;
} Role;

static Role
become(Oid user)
{
	Role previous;

	GetUserIdAndSecContext(&previous.user, &previous.context);
	SetUserIdAndSecContext(user, previous.context | SECURITY_LOCAL_USERID_CHANGE |
									 SECURITY_RESTRICTED_OPERATION);
	return previous;
}

/* -1 if there is no such column. */
static int
position_of(const Table *table, const char *name)
{
	return table_column_position(table, get_attnum(table->relid, name));
}

static Var *
make_column(const Reader *reader, int position)
{
	Form_pg_attribute attribute =
		TupleDescAttr(reader->attributes, reader->table->columns[position].attnum - 1);

	return makeVar(1, (AttrNumber) (position + 1), attribute->atttypid, attribute->atttypmod,
				   attribute->attcollation, 0);
}

static const OlapExpr *
translate_expression(const Reader *reader, Expr *expression)
{
	return olap_translate(reader->trees->translator, expression);
}

static OlapDimension
read_dimension(const Reader *reader, const DimensionSyntax *syntax)
{
	int position = position_of(reader->table, syntax->column);
	Dimension *dimension = dimension_analyze(syntax, reader->value, make_column(reader, position),
											 reader->table->columns[position].attnum);

	if (dimension == NULL)
		return (OlapDimension){.column = position};
	reader->trees->dimensions = lappend(reader->trees->dimensions, dimension);
	return (OlapDimension){position, translate_expression(reader, dimension->expression),
						   dimension->fingerprint};
}

static bool
is_number(OlapType type)
{
	return type >= OLAP_INT16 && type <= OLAP_NUMERIC;
}

static OlapMeasure
make_measure(const Reader *reader, OlapMeasureKind kind, int position)
{
	Var *column = make_column(reader, position);
	Node *argument = (Node *) column;

	if (kind == OLAP_MEASURE_QUANTILE_SKETCH)
		argument = coerce_to_target_type(NULL, argument, column->vartype, FLOAT8OID, -1,
										 COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
	return (OlapMeasure){kind, position, translate_expression(reader, (Expr *) argument)};
}

static OlapMeasure
read_measure(const Reader *reader, const MeasureSyntax *syntax)
{
	int position = position_of(reader->table, syntax->column);
	const Var *column = make_column(reader, position);
	OlapType type = reader->table->engine.columns[position].type;
	bool is_extreme = syntax->kind == OLAP_MEASURE_MIN || syntax->kind == OLAP_MEASURE_MAX;
	bool needs_number =
		syntax->kind == OLAP_MEASURE_SUM || syntax->kind == OLAP_MEASURE_QUANTILE_SKETCH;

	if (needs_number ? !is_number(type) : is_extreme && type == OLAP_OPAQUE)
		star_refuse(psprintf("%s does not apply to column \"%s\" of type %s", syntax->aggregate,
							 syntax->column, format_type_be(column->vartype)),
					NULL);
	if (is_extreme && (!olap_collation_is_supported(column->varcollid) ||
					   olap_collation(column->varcollid) != NULL))
		star_refuse(psprintf("%s of column \"%s\" depends on its collation", syntax->aggregate,
							 syntax->column),
					"Make the column a dimension, or give it the collation \"C\".");
	return make_measure(reader, syntax->kind, position);
}

static void
read_tree(const Reader *reader, const TreeSyntax *syntax, OlapStarTree *tree)
{
	OlapDimension *dimensions = palloc(list_length(syntax->dimensions) * sizeof(OlapDimension));
	OlapMeasure *measures = palloc(list_length(syntax->measures) * sizeof(OlapMeasure));
	ListCell *cell;

	foreach(cell, syntax->dimensions)
		dimensions[tree->dimension_count++] = read_dimension(reader, lfirst(cell));
	foreach(cell, syntax->measures)
		measures[tree->measure_count++] = read_measure(reader, lfirst(cell));
	tree->dimensions = dimensions;
	tree->measures = measures;
}

static OlapDimension
make_day(const Reader *reader, const char *column)
{
	const char *text = psprintf("SELECT GROUP BY date_trunc('day', %s)", quote_identifier(column));

	return read_dimension(reader,
						  linitial(((TreeSyntax *) linitial(star_parse(text)))->dimensions));
}

/* Every column is a candidate, and the time column's day. Each is counted, and summed if it can. */
static void
read_automatic_tree(const Reader *reader, OlapStarTree *tree)
{
	const OlapTable *table = &reader->table->engine;
	OlapDimension *dimensions = palloc(table->column_count * sizeof(OlapDimension));
	OlapMeasure *measures = palloc(table->column_count * sizeof(OlapMeasure));

	for (int i = 0; i < table->column_count; i++)
	{
		OlapType type = table->columns[i].type;
		bool is_day =
			i == table->time_column && (type == OLAP_TIMESTAMP || type == OLAP_TIMESTAMPTZ);

		dimensions[i] =
			is_day ? make_day(reader, table->columns[i].name) : (OlapDimension){.column = i};
		measures[i] =
			make_measure(reader, is_number(type) ? OLAP_MEASURE_SUM : OLAP_MEASURE_COUNT, i);
	}
	tree->automatic = true;
	tree->dimensions = dimensions;
	tree->dimension_count = table->column_count;
	tree->measures = measures;
	tree->measure_count = Min(table->column_count, OLAP_MAX_MEASURES);
}

/* Adding or dropping a column leaves the segments of an automatic tree current. */
static uint64
fingerprint_tree(const OlapTable *table, const OlapStarTree *tree)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "%u%s", tree->leaf_rows, tree->automatic ? " auto" : "");
	for (int i = 0; i < tree->dimension_count; i++)
	{
		const OlapDimension *dimension = &tree->dimensions[i];

		if (!tree->automatic || dimension->expression != NULL)
			appendStringInfo(&text, " %u by " UINT64_FORMAT, table->columns[dimension->column].id,
							 (uint64) dimension->fingerprint);
	}
	for (int i = 0; i < tree->measure_count && !tree->automatic; i++)
		appendStringInfo(&text, " %u as %d", table->columns[tree->measures[i].column].id,
						 tree->measures[i].kind);
	return fingerprint_of(text.data);
}

/* A table is also described between a change to its columns and that to its options. */
static bool
has_all_columns(const Reader *reader, const TreeSyntax *syntax)
{
	ListCell *cell;

	foreach(cell, syntax->references)
	{
		if (position_of(reader->table, star_reference_name(lfirst(cell))) < 0)
			return false;
	}
	return true;
}

static void
read_trees(const Reader *reader, OlapTable *engine)
{
	const char *leaf_rows = option_find(reader->table->options, OPTION_LEAF_ROWS);
	List *syntaxes = star_parse(reader->value);
	OlapStarTree *trees = palloc0(list_length(syntaxes) * sizeof(OlapStarTree));
	ListCell *cell;

	engine->star_trees = trees;
	foreach(cell, syntaxes)
	{
		const TreeSyntax *syntax = lfirst(cell);

		if (!has_all_columns(reader, syntax))
			continue;

		OlapStarTree *tree = &trees[engine->star_tree_count++];

		if (syntax->automatic)
			read_automatic_tree(reader, tree);
		else
			read_tree(reader, syntax, tree);
		tree->leaf_rows = leaf_rows != NULL ? star_parse_leaf_rows(leaf_rows) : DEFAULT_LEAF_ROWS;
		tree->fingerprint = fingerprint_tree(engine, tree);
		reader->trees->texts = lappend(reader->trees->texts, unconstify(char *, syntax->text));
	}
}

/* Only the server's own functions run, so their errors can be caught without a subtransaction. */
static void
serve_evaluate(void *state, void *request)
{
	const StarTrees *trees = state;
	MemoryContext memory = CurrentMemoryContext;
	pg_tz *session_zone = session_timezone;
	Role role = become(trees->owner);

	session_timezone = trees->zone;
	PG_TRY();
	{
		olap_serve_evaluate(trees->translator, request);
	}
	PG_CATCH();
	{
		int category = ERRCODE_TO_CATEGORY(geterrcode());

		session_timezone = session_zone;
		if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
			category != ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
			category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
			PG_RE_THROW();
		MemoryContextSwitchTo(memory);
		FlushErrorState();
		((OlapEvaluate *) request)->failed = true;
	}
	PG_END_TRY();
	session_timezone = session_zone;
	SetUserIdAndSecContext(role.user, role.context);
}

/* A definition means the same in every session. */
static void
fix_settings(const Table *table)
{
	const char *zone = option_find(table->options, "time_zone");

	star_fix_setting("search_path", "pg_catalog, pg_temp");
	star_fix_setting("TimeZone", zone != NULL ? option_trim(zone) : "UTC");
	star_fix_setting("DateStyle", "ISO, YMD");
	star_fix_setting("IntervalStyle", "postgres");
	star_fix_setting("extra_float_digits", "1");
	star_fix_setting("standard_conforming_strings", "on");
	star_fix_setting("transform_null_equals", "off");
	star_fix_setting("quote_all_identifiers", "off");
	star_fix_setting("array_nulls", "on");
}

static void
describe_trees(Table *table, TupleDesc attributes)
{
	Reader reader = {table, attributes, option_find(table->options, OPTION_STAR_TREE)};

	if (reader.value == NULL)
		return;

	Role role = become(table->owner);
	int level = NewGUCNestLevel();

	fix_settings(table);
	reader.trees = palloc(sizeof(StarTrees));
	*reader.trees = (StarTrees){
		.owner = table->owner,
		.zone = session_timezone,
		.translator = olap_translator_create(CreateStandaloneExprContext(), false),
	};
	read_trees(&reader, &table->engine);
	table->star_trees = reader.trees;
	table->serve_evaluate = serve_evaluate;
	AtEOXact_GUC(false, level);
	SetUserIdAndSecContext(role.user, role.context);
}

void
star_trees_init(void)
{
	table_describe_hook = describe_trees;
}

const char *
star_tree_text(const Table *table, int tree)
{
	return list_nth(table->star_trees->texts, tree);
}

OlapStarTreeUse
star_trees_use(const Table *table, List *attributes, List *expressions)
{
	if (table->star_trees == NULL || !olap_enable_star_tree)
		return (OlapStarTreeUse){0};

	List *dimensions = table->star_trees->dimensions;
	OlapDimensionMatch *matches = palloc(list_length(dimensions) * sizeof(OlapDimensionMatch));
	int count = 0;
	ListCell *attribute;
	ListCell *cell;

	foreach(attribute, attributes)
	{
		int position = foreach_current_index(attribute);

		foreach(cell, dimensions)
		{
			const Dimension *dimension = lfirst(cell);

			if (dimension->attnum == lfirst_int(attribute) &&
				dimension_covers(dimension, position, expressions))
				matches[count++] = (OlapDimensionMatch){position, dimension->fingerprint};
		}
	}
	return (OlapStarTreeUse){.enabled = true, .matches = matches, .match_count = count};
}
