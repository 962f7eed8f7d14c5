#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "executor/tuptable.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "ddl/key_rules.h"
#include "ddl/validation.h"
#include "modify/key_terms.h"
#include "modify/source_marks.h"
#include "modify/tombstones.h"
#include "store/lifecycle.h"
#include "store/options.h"
#include "store/row_reader.h"

bool
key_has_column(const Table *table, AttrNumber attnum)
{
	for (int i = 0; table->key != NULL && i < table->key->column_count; i++)
	{
		if (table->columns[table->key->columns[i]].attnum == attnum)
			return true;
	}
	return false;
}

static void
require_key_for(const Table *table, const char *option)
{
	if (table->key == NULL && option_find(table->options, option) != NULL)
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("option \"%s\" needs option \"primary_key\"", option)));
}

static void
require_apart(const Table *table, int position, int other, const char *option)
{
	if (position >= 0 &&
		(position == other || key_has_column(table, table->columns[position].attnum)))
		ereport(ERROR, (errcode(ERRCODE_INVALID_TABLE_DEFINITION),
						errmsg("option \"%s\" cannot name column \"%s\"", option,
							   table->engine.columns[position].name),
						errdetail("The key, the version and the delete flag need columns of their "
								  "own.")));
}

void
key_check(const Table *table)
{
	const PrimaryKey *key = table->key;

	require_key_for(table, "version_column");
	require_key_for(table, "delete_column");
	require_key_for(table, "tombstone_retention");
	if (key == NULL)
		return;
	require_apart(table, key->version_column, -1, "version_column");
	require_apart(table, key->delete_column, key->version_column, "delete_column");
	if (key->delete_column >= 0 && table->engine.columns[key->delete_column].type != OLAP_BOOL)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("column \"%s\" named in option \"delete_column\" is not boolean",
							   table->engine.columns[key->delete_column].name)));

	Relation relation = relation_open(table->relid, AccessShareLock);

	key_terms_create(relation, table);
	relation_close(relation, NoLock);
}

static Bitmapset *
key_attributes(const Table *table)
{
	Bitmapset *attnums = NULL;

	for (int i = 0; table->key != NULL && i < table->key->column_count; i++)
		attnums = bms_add_member(attnums, table->columns[table->key->columns[i]].attnum);
	return attnums;
}

static AttrNumber
delete_attribute(const Table *table)
{
	return table->key != NULL && table->key->delete_column >= 0
			   ? table->columns[table->key->delete_column].attnum
			   : InvalidAttrNumber;
}

static bool
has_true_value(const Table *table, AttrNumber attnum)
{
	Relation relation = relation_open(table->relid, NoLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TupleTableSlot *row = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsVirtual);
	RowReader *reader =
		row_reader_begin(table, snapshot, segment_list_read(table, snapshot),
						 bms_make_singleton(attnum - FirstLowInvalidHeapAttributeNumber), NULL);
	bool found = false;

	while (!found && row_reader_next(reader))
	{
		row_reader_fill(reader, row);
		found = !row->tts_isnull[attnum - 1] && DatumGetBool(row->tts_values[attnum - 1]);
	}
	row_reader_end(reader);
	ExecDropSingleTupleTableSlot(row);
	UnregisterSnapshot(snapshot);
	relation_close(relation, NoLock);
	return found;
}

void
key_follow_change(const Table *before, const Table *after)
{
	bool key_changed = !bms_equal(key_attributes(before), key_attributes(after));

	if (key_changed && after->key != NULL && table_has_rows(before))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot set option \"primary_key\" of \"%s\", which has rows",
							   after->engine.name),
						errdetail("Rows with equal keys would be discarded."),
						errhint("Create a table with the key, and insert the rows into that.")));
	if (key_changed && before->key != NULL && stores_exist(before))
	{
		tombstones_drop_up_to(before, PG_INT64_MAX);
		truncation_store(before, PG_INT64_MIN);
	}
}

void
key_check_flags(const Table *before, const Table *after)
{
	AttrNumber flag = delete_attribute(after);

	if (flag != InvalidAttrNumber && flag != delete_attribute(before) && table_has_rows(after) &&
		has_true_value(after, flag))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot set option \"delete_column\" of \"%s\", as column \"%s\" is "
							   "true in some rows",
							   after->engine.name, get_attname(after->relid, flag, false)),
						errhint("Delete those rows first.")));
}

void
key_refuse_dropped_column(Oid relid, const char *name)
{
	const char *key = option_find(GetForeignTable(relid)->options, "primary_key");
	List *names = key != NULL ? option_parse_names("primary_key", key) : NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), name) == 0)
			ereport(ERROR,
					(errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					 errmsg("cannot drop column \"%s\", which is in the primary_key of \"%s\"",
							name, get_rel_name(relid)),
					 errhint("Drop the option first.")));
	}
}
