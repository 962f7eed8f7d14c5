#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "commands/tablespace.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "bridge/settings.h"
#include "store/lifecycle.h"
#include "store/lock.h"
#include "store/options.h"
#include "store/segment_columns.h"
#include "store/table_state.h"
#include "store/tablespace.h"

/* The greatest that PostgreSQL allows: what fits a page stays in its row. */
#define TOAST_TARGET ((int) MaxHeapTupleSize)

typedef enum Readiness
{
	STORE_LACKS_KEY,
	STORE_LACKS_HEADER,
	STORE_READY_IN_TRANSACTION, /* a rollback would take its header */
	STORE_READY,
} Readiness;

static bool
store_exists(const Table *table, StoreKind kind)
{
	return OidIsValid(store_find(table->schema, table->storage_id, kind));
}

bool
stores_exist(const Table *table)
{
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		if (store_is_needed(table, kind) && !store_exists(table, kind))
			return false;
	}
	return true;
}

static Readiness
header_readiness(const Table *table, StoreKind kind, Relation store)
{
	int64 key = STORE_HEADER_KEY;
	SysScanDesc scan = store_scan(store, SnapshotSelf, &key, 1);
	HeapTuple header = systable_getnext(scan);
	Readiness readiness = STORE_LACKS_HEADER;

	if (header != NULL)
		readiness = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(header->t_data))
						? STORE_READY_IN_TRANSACTION
						: STORE_READY;
	if (header != NULL && kind == STORE_SEGMENTS)
	{
		bool isnull;
		Datum signature =
			heap_getattr(header, SEGMENT_SUMMARY + 1, RelationGetDescr(store), &isnull);

		segment_list_check_signature(table, signature, isnull);
	}
	systable_endscan(scan);
	return readiness;
}

static Readiness
store_readiness(const Table *table, StoreKind kind)
{
	Relation store = store_open(table, kind, AccessShareLock);
	Readiness readiness = OidIsValid(store_primary_key(store))
							  ? header_readiness(table, kind, store)
							  : STORE_LACKS_KEY;

	table_close(store, NoLock);
	return readiness;
}

/* That of the least ready store. */
static Readiness
table_readiness(const Table *table)
{
	Readiness least = STORE_READY;

	for (StoreKind kind = 0; kind < STORE_KINDS && !table->state->active; kind++)
	{
		Readiness readiness = store_is_needed(table, kind) ? store_readiness(table, kind) : least;

		least = Min(least, readiness);
	}
	table->state->active = least == STORE_READY;
	return least;
}

bool
stores_are_active(const Table *table)
{
	return stores_exist(table) && table_readiness(table) >= STORE_READY_IN_TRANSACTION;
}

static void
insert_header(const Table *table, StoreKind kind)
{
	const StoreDefinition *definition = &store_definitions[kind];
	Relation store = store_open(table, kind, RowExclusiveLock);
	Datum *values = palloc(definition->column_count * sizeof(Datum));
	bool *nulls = palloc(definition->column_count * sizeof(bool));

	for (int i = 0; i < definition->column_count; i++)
	{
		values[i] = Int64GetDatum(STORE_HEADER_KEY);
		nulls[i] = i >= definition->key_count;
	}
	if (kind == STORE_SEGMENTS)
	{
		values[SEGMENT_SUMMARY] = CStringGetTextDatum(segment_list_signature());
		nulls[SEGMENT_SUMMARY] = false;
	}
	store_insert(store, values, nulls, GetCurrentCommandId(true));
	table_close(store, NoLock);
}

void
stores_activate(const Table *table)
{
	Readiness readiness = table_readiness(table);

	table_require_column_ids(table);
	if (readiness == STORE_LACKS_KEY)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap table \"%s\" is not fully restored", table->engine.name),
						errdetail("One of its stores has no primary key.")));
	if (readiness != STORE_LACKS_HEADER)
		return;

	table_lock(table, TABLE_LOCK_ACTIVATION, true);
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		if (store_is_needed(table, kind) && store_readiness(table, kind) == STORE_LACKS_HEADER)
			insert_header(table, kind);
	}
	table_announce_change(table->relid);
}

/* As subcommands, which event triggers do not see: one might alter a store apart from its table. */
static void
execute_as_owner(const Table *table, const char *sql)
{
	List *statements = pg_parse_query(sql);
	ListCell *cell;
	Oid user;
	int security;

	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(table->owner, security | SECURITY_LOCAL_USERID_CHANGE);
	foreach(cell, statements)
	{
		PlannedStmt *plan = makeNode(PlannedStmt);

		plan->commandType = CMD_UTILITY;
		plan->utilityStmt = lfirst_node(RawStmt, cell)->stmt;
		plan->stmt_location = -1;
		EventTriggerInhibitCommandCollection();
		ProcessUtility(plan, sql, false, PROCESS_UTILITY_SUBCOMMAND, NULL, NULL, None_Receiver,
					   NULL);
		EventTriggerUndoInhibitCommandCollection();
		CommandCounterIncrement();
	}
	SetUserIdAndSecContext(user, security);
}

static char *
qualified_name(const Table *table, StoreKind kind)
{
	return quote_qualified_identifier(get_namespace_name_or_temp(table->schema),
									  NameStr(table->state->store_names[kind]));
}

static char *
creation_sql(const char *name, const StoreDefinition *definition, Oid tablespace)
{
	const char *place = quote_identifier(get_tablespace_name(tablespace));
	const StoreColumn *columns = definition->columns;
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE TABLE %s (", name);
	for (int i = 0; i < definition->column_count; i++)
		appendStringInfo(&sql, "%s %s, ", quote_identifier(columns[i].name),
						 format_type_be_qualified(columns[i].type));
	for (int i = 0; i < definition->key_count; i++)
		appendStringInfo(&sql, "%s%s", i == 0 ? "PRIMARY KEY (" : ", ",
						 quote_identifier(columns[i].name));
	/* Truncating would take an exclusive lock, which cancels queries on standbys. */
	appendStringInfo(&sql,
					 ") USING INDEX TABLESPACE %s) USING heap WITH (toast_tuple_target = %d, "
					 "vacuum_truncate = off, toast.vacuum_truncate = off) TABLESPACE %s; "
					 "ALTER TABLE %s ",
					 place, TOAST_TARGET, place, name);

	/* pg_stats would show values to any role with a grant on the store. */
	for (int i = 0; i < definition->column_count; i++)
	{
		const char *column = quote_identifier(columns[i].name);

		appendStringInfo(&sql, "%sALTER %s SET STATISTICS 0", i > 0 ? ", " : "", column);
		if (columns[i].type == BYTEAOID)
			appendStringInfo(&sql, ", ALTER %s SET STORAGE EXTERNAL", column);
	}
	return sql.data;
}

void
store_create(const Table *table, StoreKind kind)
{
	if (store_exists(table, kind))
		return;
	execute_as_owner(table, creation_sql(qualified_name(table, kind), &store_definitions[kind],
										 stores_tablespace(table)));
	stores_link(table->relid);
	insert_header(table, kind);
}

/* Not through SQL, which would ask for rights that TRUNCATE of the table does not need. */
static void
store_truncate(const Table *table, StoreKind kind)
{
	Relation store = store_open(table, kind, AccessExclusiveLock);
	List *relids = list_make1_oid(RelationGetRelid(store));
	List *logged = RelationIsLogicallyLogged(store) ? relids : NIL;

	CheckTableNotInUse(store, "TRUNCATE");
#if PG_VERSION_NUM >= 160000
	ExecuteTruncateGuts(list_make1(store), relids, logged, DROP_RESTRICT, false, false);
#else
	ExecuteTruncateGuts(list_make1(store), relids, logged, DROP_RESTRICT, false);
#endif
	table_close(store, NoLock);
	CommandCounterIncrement();
	insert_header(table, kind);
}

void
stores_truncate(const Table *table)
{
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		if (store_exists(table, kind) && !store_definitions[kind].survives_truncate)
			store_truncate(table, kind);
		else if (store_is_needed(table, kind))
			store_create(table, kind);
	}
	/* Like a heap's, this changes what old snapshots see, so every cached list must go. */
	CacheInvalidateRelcacheByRelid(table->relid);
	settings_apply();
	olap_cache_forget(table->engine.database, table->engine.relation);
	table_announce_change(table->relid);
}

Oid
relation_owner(Oid relid)
{
	return GetSysCacheOid1(RELOID, Anum_pg_class_relowner, ObjectIdGetDatum(relid));
}

const char *
table_option_of(Oid relid, const char *name)
{
	HeapTuple tuple = SearchSysCache1(FOREIGNTABLEREL, ObjectIdGetDatum(relid));
	bool isnull;

	if (!HeapTupleIsValid(tuple))
		return NULL;

	Datum options =
		SysCacheGetAttr(FOREIGNTABLEREL, tuple, Anum_pg_foreign_table_ftoptions, &isnull);
	const char *value = isnull ? NULL : option_find(untransformRelOptions(options), name);

	ReleaseSysCache(tuple);
	return value;
}

static bool
table_storage_id(Oid relid, uint64 *storage_id)
{
	const char *value = table_option_of(relid, OPTION_STORAGE_ID);

	if (value != NULL)
		*storage_id = option_parse_storage_id(value);
	return value != NULL;
}

List *
stores_of(Oid relid)
{
	List *stores = NIL;
	uint64 storage_id;

	if (!table_storage_id(relid, &storage_id))
		return NIL;
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		Oid store = store_find(get_rel_namespace(relid), storage_id, kind);

		if (OidIsValid(store) && relation_owner(store) == relation_owner(relid))
			stores = lappend_oid(stores, store);
	}
	return stores;
}

void
stores_link(Oid relid)
{
	ObjectAddress table;
	ObjectAddress store;
	Oid linked;
	int32 column;
	ListCell *cell;

	ObjectAddressSet(table, RelationRelationId, relid);
	foreach(cell, stores_of(relid))
	{
		ObjectAddressSet(store, RelationRelationId, lfirst_oid(cell));
		/* Despite its name, sequenceIsOwned() finds any relation that this one depends on. */
		if (!sequenceIsOwned(store.objectId, DEPENDENCY_AUTO, &linked, &column))
			recordDependencyOn(&store, &table, DEPENDENCY_AUTO);
	}
	CommandCounterIncrement();
}

List *
tables_with_storage_id(Oid schema, uint64 storage_id)
{
	List *all = table_list_all();
	List *found = NIL;
	ListCell *cell;
	uint64 other;

	foreach(cell, all)
	{
		Oid relid = lfirst_oid(cell);

		if (get_rel_namespace(relid) == schema && table_storage_id(relid, &other) &&
			other == storage_id)
			found = lappend_oid(found, relid);
	}
	return found;
}

Oid
store_find_table(Oid store)
{
	const char *name = get_rel_name(store);
	uint64 storage_id;
	uint64 linked_id;
	Oid linked;
	int32 column;

	if (name == NULL || !store_parse_name(name, &storage_id))
		return InvalidOid;
	if (sequenceIsOwned(store, DEPENDENCY_AUTO, &linked, &column) && table_is_olap(linked) &&
		table_storage_id(linked, &linked_id) && linked_id == storage_id)
		return linked;

	List *tables = tables_with_storage_id(get_rel_namespace(store), storage_id);

	return tables != NIL ? linitial_oid(tables) : InvalidOid;
}
