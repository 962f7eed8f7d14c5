#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"

#include "ddl/index_rules.h"
#include "store/options.h"
#include "terms/gin_class.h"

/* Beside index_names. */
static const char *const needs[] = {
	(NATIVE_TYPES "; or an array of a hashable base type or enum, in a deterministic collation"),
	NATIVE_TYPES,
	NATIVE_TYPES,
	"text, varchar or tsvector",
	"text or varchar",
	"jsonb",
	"a point, or a geography of PostGIS",
};

static void
check_text_config(const Table *table, int position, uint32 requested)
{
	const TableColumn *column = &table->columns[position];
	const char *name = option_find(column->options, OPTION_TEXT_CONFIG);

	if ((requested & OLAP_INDEX_TEXT) != 0 && table->engine.columns[position].type == OLAP_TEXT &&
		!OidIsValid(column->terms.text_config))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("text search configuration \"%s\" of column \"%s\" does not exist",
					   name != NULL ? name : DEFAULT_TEXT_CONFIG,
					   table->engine.columns[position].name),
				errhint("Name its schema, unless that is pg_catalog or the table's own."));
}

void
index_rules_check(const Table *table, int position)
{
	const OlapColumn *column = &table->engine.columns[position];
	const char *value = option_find(table->columns[position].options, "index");
	uint32 requested = value != NULL ? option_parse_indexes(value) : 0;
	uint32 refused = requested & ~indexes_as_named(column->indexes);

	check_text_config(table, position, requested);
	if (refused != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("index \"%s\" does not apply to column \"%s\" of type %s",
					   index_names[pg_rightmost_one_pos32(refused)], column->name,
					   format_type_be(table->columns[position].type)),
				errhint("It needs %s.", needs[pg_rightmost_one_pos32(refused)]));
	if ((requested & OLAP_INDEX_TRIGRAM) != 0)
		gin_trigram_class();
}
