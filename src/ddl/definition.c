#include "postgres.h"

#include "access/relation.h"
#include "catalog/partition.h"
#include "commands/tablespace.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "bridge/virtual_columns.h"
#include "ddl/catalog.h"
#include "ddl/definition.h"
#include "ddl/format_check.h"
#include "ddl/index_rules.h"
#include "ddl/key_rules.h"
#include "star/rename.h"
#include "star/syntax.h"
#include "store/lifecycle.h"
#include "store/options.h"
#include "store/stream_options.h"
#include "store/tablespace.h"

static const char *const options_that_name_columns[] = {
	"time_column", "sort_by", "partition_by", "primary_key", "version_column", "delete_column"};

const Table *
definition_of(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	const Table *table = table_describe(relation);

	relation_close(relation, NoLock);
	return table;
}

void
definition_number_columns(Oid relid, List *attnums)
{
	const char *last = option_find(GetForeignTable(relid)->options, OPTION_LAST_COLUMN_ID);
	int id = (int) option_parse_count(OPTION_LAST_COLUMN_ID, last ? last : "", 0,
									  PG_INT32_MAX - list_length(attnums));
	List *ids = NIL;
	ListCell *cell;

	foreach(cell, attnums)
	{
		ids = lappend(ids, psprintf("%d", ++id));
		set_column_option(relid, (AttrNumber) lfirst_int(cell), OPTION_MISSING, NULL);
	}
	set_column_options(relid, attnums, OPTION_COLUMN_ID, ids);
	set_table_option(relid, OPTION_LAST_COLUMN_ID, psprintf("%d", id));
}

static void
assign_ids(Oid relid)
{
	List *attnums = NIL;
	uint64 storage_id;

	if (!pg_strong_random(&storage_id, sizeof(storage_id)))
		elog(ERROR, "could not generate a random storage id");
	set_table_option(relid, OPTION_STORAGE_ID,
					 psprintf("%016llx", (unsigned long long) storage_id));
	set_table_option(relid, OPTION_LAST_COLUMN_ID, "0");

	const Table *table = definition_of(relid);

	for (int i = 0; i < table->engine.column_count; i++)
		attnums = lappend_int(attnums, table->columns[i].attnum);
	definition_number_columns(relid, attnums);
}

/* Where a heap table would be, or is while it is being converted. InvalidOid for the database's. */
static Oid
tablespace_by_default(Oid relid)
{
	if (get_rel_relkind(relid) == RELKIND_RELATION)
		return get_rel_tablespace(relid);

	Oid of_parent = get_rel_relispartition(relid)
						? get_rel_tablespace(get_partition_parent(relid, false))
						: InvalidOid;

	return OidIsValid(of_parent) ? of_parent
								 : GetDefaultTablespace(get_rel_persistence(relid), false);
}

void
definition_create(Oid relid)
{
	List *options = GetForeignTable(relid)->options;

	/* A restore must not fail for a stream server that is gone: the worker reports that. */
	if (option_find(options, OPTION_STORAGE_ID) != NULL)
	{
		definition_check_storage_id(definition_of(relid));
		definition_check(definition_of(relid));
		stores_link(relid);
		return;
	}

	if (option_find(options, "time_zone") == NULL)
		set_table_option(relid, "time_zone", pg_get_timezone_name(session_timezone));

	Oid tablespace = tablespace_by_default(relid);

	if (option_find(options, OPTION_TABLESPACE) == NULL && OidIsValid(tablespace))
		set_table_option(relid, OPTION_TABLESPACE, get_tablespace_name(tablespace));
	assign_ids(relid);

	const Table *table = definition_of(relid);

	definition_check(table);
	definition_check_stream(table);
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		if (store_is_needed(table, kind))
			store_create(table, kind);
	}
}

static bool
is_time(OlapType type)
{
	return type == OLAP_DATE || type == OLAP_TIMESTAMP || type == OLAP_TIMESTAMPTZ;
}

void
definition_refuse_type(const Table *table, int position, const char *option, const char *hint)
{
	option_refuse_type(option, table->engine.columns[position].name, table->columns[position].type,
					   hint);
}

static void
require_time(const Table *table, int position, const char *option)
{
	if (!is_time(table->engine.columns[position].type))
		definition_refuse_type(table, position, option,
							   "It needs a date, timestamp or timestamptz.");
}

static void
require_native(const Table *table, int position, const char *option)
{
	if (table->engine.columns[position].type == OLAP_OPAQUE)
		definition_refuse_type(table, position, option, "It needs " NATIVE_TYPES ".");
}

static void
require_stored(const Table *table, int position, const char *option)
{
	if (column_is_virtual(table->relid, table->columns[position].attnum))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("option \"%s\" does not apply to virtual generated column \"%s\"", option,
					   table->engine.columns[position].name),
				errhint("Declare the column STORED."));
}

static void
check_column(const Table *table, int position)
{
	const TableColumn *column = &table->columns[position];

	if (!codec_supports(column->type))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("column \"%s\" has type %s, which is internal to PostgreSQL",
						table->engine.columns[position].name, format_type_be(column->type))));
	if (option_find(column->options, "index") != NULL)
		require_stored(table, position, "index");
	index_rules_check(table, position);
}

/* Returns its position. */
static int
check_name(const Table *table, const char *option, const char *name)
{
	int position = table_column_position(table, get_attnum(table->relid, name));

	if (position >= 0)
	{
		require_stored(table, position, option);
		return position;
	}

	const char **choices = palloc0((table->engine.column_count + 1) * sizeof(char *));

	for (int i = 0; i < table->engine.column_count; i++)
		choices[i] = table->engine.columns[i].name;
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column \"%s\" named in option \"%s\" does not exist", name, option),
					errhint_nearest(name, choices)));
}

static void
check_star_tree_names(const Table *table)
{
	const char *value = option_find(table->options, OPTION_STAR_TREE);
	List *trees = value != NULL ? star_parse(value) : NIL;
	ListCell *tree;
	ListCell *reference;

	foreach(tree, trees)
	{
		foreach(reference, ((const TreeSyntax *) lfirst(tree))->references)
			check_name(table, OPTION_STAR_TREE, star_reference_name(lfirst(reference)));
	}
}

static List *
names_in(List *options, const char *option)
{
	const char *value = option_find(options, option);

	return value != NULL ? option_parse_names(option, value) : NIL;
}

static void
check_names(const Table *table, const char *option)
{
	List *names = names_in(table->options, option);
	Bitmapset *seen = NULL;
	ListCell *cell;

	foreach(cell, names)
	{
		const char *name = lfirst(cell);
		int position = check_name(table, option, name);

		if (bms_is_member(position, seen))
			ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
							errmsg("column \"%s\" appears twice in option \"%s\"", name, option)));
		seen = bms_add_member(seen, position);
	}
}

/* The types whose text is the same for equal values, and under any setting. */
static void
check_partitioning(const Table *table)
{
	int position = table->engine.partition_column;

	if ((option_find(table->options, "partition_by") == NULL) !=
		(option_find(table->options, "partitions") == NULL))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("options \"partition_by\" and \"partitions\" go together"),
						errhint("Give both the column and the number of partitions, or neither.")));
	if (position < 0)
		return;

	OlapType type = table->engine.columns[position].type;

	if (type != OLAP_INT16 && type != OLAP_INT32 && type != OLAP_INT64 && type != OLAP_TEXT &&
		type != OLAP_UUID)
		definition_refuse_type(table, position, "partition_by",
							   "It needs an integer, text, varchar or uuid.");
}

void
definition_check(const Table *table)
{
	for (int i = 0; i < table->engine.column_count; i++)
		check_column(table, i);
	for (size_t i = 0; i < lengthof(options_that_name_columns); i++)
		check_names(table, options_that_name_columns[i]);
	check_star_tree_names(table);
	if (table->engine.time_column >= 0)
		require_time(table, table->engine.time_column, "time_column");
	for (int i = 0; i < table->engine.sort_by_count; i++)
		require_native(table, table->engine.sort_by[i], "sort_by");
	check_partitioning(table);
	format_check(table);
	key_check(table);
	if (option_find(table->options, "retention") != NULL && table->engine.time_column < 0)
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("option \"retention\" needs option \"time_column\"")));
}

void
definition_check_stream(const Table *table)
{
	if (option_find(table->options, "stream_server") == NULL &&
		option_find(table->options, "topic") == NULL)
		return;

	ForeignServer *server = table_stream_server(table);

	if (!may_use_server(GetUserId(), server))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_SERVER, server->servername);
	format_check_server(table, server);
}

void
definition_check_storage_id(const Table *table)
{
	List *tables = tables_with_storage_id(table->schema, table->storage_id);

	tables = list_delete_oid(tables, table->relid);
	if (tables != NIL)
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_OBJECT),
						errmsg("olap table \"%s\" already has this storage id",
							   get_rel_name(linitial_oid(tables))),
						errhint("To create a new table, leave out the option \"" OPTION_STORAGE_ID
								"\".")));
}

static void
rename_in_option(Oid relid, const char *option, const char *old_name, const char *new_name)
{
	List *names = names_in(GetForeignTable(relid)->options, option);
	bool is_named = false;
	StringInfoData value;
	ListCell *cell;

	initStringInfo(&value);
	foreach(cell, names)
	{
		bool matches = strcmp(lfirst(cell), old_name) == 0;
		const char *name = matches ? new_name : lfirst(cell);

		is_named |= matches;
		if (name != NULL)
			appendStringInfo(&value, "%s%s", value.len > 0 ? ", " : "", quote_identifier(name));
	}
	if (is_named && new_name == NULL)
		ereport(NOTICE, errmsg("removing column \"%s\" from option \"%s\" of olap table \"%s\"",
							   old_name, option, get_rel_name(relid)));
	if (is_named)
		set_table_option(relid, option, value.len > 0 ? value.data : NULL);
}

static void
rename_in_star_trees(Oid relid, const char *old_name, const char *new_name)
{
	const char *value = option_find(GetForeignTable(relid)->options, OPTION_STAR_TREE);
	const char *renamed = value != NULL ? star_rename_column(value, old_name, new_name) : NULL;

	if (renamed != value)
		set_table_option(relid, OPTION_STAR_TREE, renamed);
}

void
definition_rename_column(Oid relid, const char *old_name, const char *new_name)
{
	if (new_name == NULL)
		key_refuse_dropped_column(relid, old_name);
	for (size_t i = 0; i < lengthof(options_that_name_columns); i++)
		rename_in_option(relid, options_that_name_columns[i], old_name, new_name);
	rename_in_star_trees(relid, old_name, new_name);

	List *options = GetForeignTable(relid)->options;

	if (option_find(options, "partition_by") == NULL && option_find(options, "partitions") != NULL)
		set_table_option(relid, "partitions", NULL);
	if (new_name == NULL || option_find(options, "topic") == NULL)
		return;

	/* The messages still have the old name. */
	AttrNumber attnum = get_attnum(relid, new_name);

	if (option_find(GetForeignColumnOptions(relid, attnum), "source") == NULL)
		set_column_option(relid, attnum, "source", old_name);
}
