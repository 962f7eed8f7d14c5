#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/objectaddress.h"
#include "commands/tablecmds.h"
#include "foreign/foreign.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "ddl/added_column.h"
#include "ddl/alter.h"
#include "ddl/definition.h"
#include "ddl/key_rules.h"
#include "ddl/retype.h"
#include "ddl/validation.h"
#include "modify/retention.h"
#include "store/lifecycle.h"
#include "store/options.h"
#include "store/tablespace.h"

static TupleDesc
copy_attributes(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	TupleDesc attributes = CreateTupleDescCopyConstr(RelationGetDescr(relation));

	relation_close(relation, NoLock);
	return attributes;
}

TableBefore *
alter_remember(Oid relid, List *commands)
{
	TableBefore *before = palloc0(sizeof(TableBefore));

	before->table = definition_of(relid);
	before->attributes = copy_attributes(relid);
	before->commands = commands;
	return before;
}

static bool
option_changed(List *before, List *after, const char *name)
{
	const char *old_value = option_find(before, name);
	const char *new_value = option_find(after, name);

	if (old_value == NULL || new_value == NULL)
		return old_value != new_value;
	return strcmp(old_value, new_value) != 0;
}

static void
refuse_change(List *before, List *after, const char *name)
{
	if (option_changed(before, after, name))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("option \"%s\" cannot be changed", name),
						errdetail("The stored rows are read by it.")));
}

/* A restore gives the columns their ids one by one, after it has created the table. */
static void
check_restored_id(const Table *table, int position)
{
	const OlapColumn *columns = table->engine.columns;
	const char *last = option_find(table->options, OPTION_LAST_COLUMN_ID);
	int64 last_id = last ? option_parse_count(OPTION_LAST_COLUMN_ID, last, 0, PG_INT32_MAX) : 0;
	bool is_free = columns[position].id <= last_id;

	for (int i = 0; i < table->engine.column_count && is_free; i++)
		is_free = i == position || columns[i].id != columns[position].id;
	if (!is_free)
		ereport(ERROR,
				errmsg_invalid_option(OPTION_COLUMN_ID, psprintf("%u", columns[position].id)));
}

static void
protect_internal_options(const Table *before, const Table *after, List *rewritten)
{
	refuse_change(before->options, after->options, OPTION_LAST_COLUMN_ID);
	for (int i = 0; i < after->engine.column_count; i++)
	{
		int old = table_column_position(before, after->columns[i].attnum);

		if (list_member_int(rewritten, after->columns[i].attnum))
			continue;
		if (old >= 0 && before->engine.columns[old].id != 0)
		{
			refuse_change(before->columns[old].options, after->columns[i].options,
						  OPTION_COLUMN_ID);
			refuse_change(before->columns[old].options, after->columns[i].options, OPTION_MISSING);
		}
		else if (old >= 0 && after->engine.columns[i].id != 0)
			check_restored_id(after, i);
	}
}

static bool
sets_table_option(List *commands, const char *name)
{
	ListCell *command_cell;
	ListCell *cell;

	foreach(command_cell, commands)
	{
		AlterTableCmd *command = lfirst_node(AlterTableCmd, command_cell);
		List *options = command->subtype == AT_GenericOptions ? (List *) command->def : NIL;

		foreach(cell, options)
		{
			DefElem *option = lfirst_node(DefElem, cell);

			if (option->defaction != DEFELEM_DROP && strcmp(option->defname, name) == 0)
				return true;
		}
	}
	return false;
}

static void
follow_stream(const Table *before, const Table *after, List *commands)
{
	bool topic_changed = option_changed(before->options, after->options, "topic");

	if (topic_changed || option_changed(before->options, after->options, "stream_server"))
		definition_check_stream(after);
	if (!topic_changed || option_find(after->options, "topic") == NULL)
		return;

	if (OidIsValid(store_find(after->schema, after->storage_id, STORE_OFFSETS)) &&
		!sets_table_option(commands, "start_from"))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot change the topic of \"%s\" without \"start_from\"",
							   after->engine.name),
						errdetail("The new topic may repeat messages that the table has."),
						errhint("Set the option \"start_from\" in the same statement.")));
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		if (store_definitions[kind].for_streams)
			store_create(after, kind);
	}
}

static void
report_expired_rows(const Table *before, const Table *after)
{
	if (!(option_changed(before->options, after->options, "retention") ||
		  option_changed(before->options, after->options, "time_column")) ||
		!stores_exist(after))
		return;
	PushActiveSnapshot(GetLatestSnapshot());

	long long count = retention_count(after, GetActiveSnapshot(), EXPIRE_ROWS);

	PopActiveSnapshot();
	if (count > 0)
		ereport(NOTICE, errmsg_plural(
							"%lld row of \"%s\" is older than its retention, and will be removed",
							"%lld rows of \"%s\" are older than its retention, and will be removed",
							count, count, after->engine.name));
}

static void
move_store(Oid store, Oid from, Oid to)
{
	Relation relation = relation_open(store, AccessExclusiveLock);
	ObjectAddresses *moved = new_object_addresses();

	AlterTableNamespaceInternal(relation, from, to, moved);
	free_object_addresses(moved);
	relation_close(relation, NoLock);
}

static void
follow_owner_and_schema(const Table *before, const Table *after)
{
	if (after->schema != before->schema)
		definition_check_storage_id(after);
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		Oid store = store_find(before->schema, before->storage_id, kind);

		/* A table of that name that another role owns is not ours to move. */
		if (!OidIsValid(store) || relation_owner(store) != before->owner)
			continue;
		if (after->owner != before->owner)
			ATExecChangeOwner(store, after->owner, true, AccessExclusiveLock);
		if (after->schema != before->schema)
			move_store(store, before->schema, after->schema);
	}
	CommandCounterIncrement();
}

static void
follow_names(const Table *before, const Table *after)
{
	for (int i = 0; i < after->engine.column_count; i++)
	{
		int old = table_column_position(before, after->columns[i].attnum);
		const char *name = after->engine.columns[i].name;

		if (old >= 0 && strcmp(before->engine.columns[old].name, name) != 0)
			definition_rename_column(after->relid, before->engine.columns[old].name, name);
	}
}

static bool
was_validated(TupleDesc before, const ConstrCheck *check)
{
	for (int i = 0; before->constr != NULL && i < before->constr->num_check; i++)
	{
		const ConstrCheck *old = &before->constr->check[i];

		if (old->ccvalid && strcmp(old->ccbin, check->ccbin) == 0)
			return true;
	}
	return false;
}

static bool
has_valid_not_null(TupleDesc attributes, int place)
{
#if PG_VERSION_NUM >= 180000
	if (place < attributes->natts &&
		TupleDescCompactAttr(attributes, place)->attnullability == ATTNULLABLE_INVALID)
		return false;
#endif
	return place < attributes->natts && TupleDescAttr(attributes, place)->attnotnull;
}

static void
validate_new_constraints(Oid relid, TupleDesc before, List *commands)
{
	TupleDesc after = copy_attributes(relid);
	Validation validation = {0};

	for (int i = 0; i < after->natts; i++)
	{
		if (has_valid_not_null(after, i) &&
			(!has_valid_not_null(before, i) ||
			 sets_expression(commands, NameStr(TupleDescAttr(after, i)->attname))))
			validation.not_null = lappend_int(validation.not_null, i + 1);
	}
	for (int i = 0; after->constr != NULL && i < after->constr->num_check; i++)
	{
		ConstrCheck *check = &after->constr->check[i];

		if (check->ccvalid && !was_validated(before, check))
			validation.checks = lappend(validation.checks, check);
	}
	validate_rows(relid, &validation);
}

void
alter_complete(TableBefore *before)
{
	Oid relid = before->table->relid;

	/* An event trigger may have dropped it. */
	if (!table_is_olap(relid))
		return;

	/* First, for without it the table cannot be described. */
	refuse_change(before->table->options, GetForeignTable(relid)->options, OPTION_STORAGE_ID);

	const Table *after = definition_of(relid);

	protect_internal_options(before->table, after, before->rewritten);
	follow_names(before->table, after);
	definition_check(definition_of(relid));
	key_follow_change(before->table, definition_of(relid));
	added_columns_plan(before);

	/* While the stores still match the old description. */
	ConvertedRows *converted = retype_read(before);

	follow_owner_and_schema(before->table, after);
	if (option_changed(before->table->options, after->options, OPTION_TABLESPACE) ||
		sets_table_option(before->commands, OPTION_TABLESPACE))
		stores_move(after);
	if (converted != NULL)
		definition_number_columns(relid, before->rewritten);
	added_columns_complete(before);
	if (converted != NULL)
		retype_write(before, converted);
	key_check_flags(before->table, definition_of(relid));
	follow_stream(before->table, after, before->commands);
	/* Of converted rows nothing is known, as if the table had had no constraint. */
	validate_new_constraints(relid,
							 converted != NULL ? CreateTemplateTupleDesc(0) : before->attributes,
							 before->commands);
	report_expired_rows(before->table, definition_of(relid));
	stores_link(relid);
	table_announce_change(relid);
}
