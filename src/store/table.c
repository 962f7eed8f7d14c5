#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_foreign_data_wrapper.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "datatype/timestamp.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "bridge/codec.h"
#include "store/options.h"
#include "store/table_state.h"

#define DEFAULT_SEGMENT_SIZE (INT64CONST(256) << 20)
#define DEFAULT_SEGMENT_ROWS (INT64CONST(1) << 21)
#define DEFAULT_SEAL_AFTER USECS_PER_HOUR
#define DEFAULT_FLUSH_INTERVAL (USECS_PER_SEC / 10)

typedef struct CacheEntry
{
	Oid relid;
	Table *table;
} CacheEntry;

void (*table_changed_hook)(Oid relid);
void (*table_describe_hook)(Table *table, TupleDesc attributes);

static HTAB *cache;

void
table_announce_change(Oid relid)
{
	if (table_changed_hook != NULL)
		table_changed_hook(relid);
}

static void
forget(CacheEntry *entry)
{
	Table *table = entry->table;

	hash_search(cache, &entry->relid, HASH_REMOVE, NULL);
	unpin_for_cache(&table->state->pin);
}

/* Every change to a description takes an exclusive lock on the table and invalidates it. */
static void
on_relation_invalidated(Datum argument, Oid relid)
{
	HASH_SEQ_STATUS scan;
	CacheEntry *entry;

	if (cache == NULL)
		return;
	if (OidIsValid(relid))
	{
		if ((entry = hash_search(cache, &relid, HASH_FIND, NULL)) != NULL)
			forget(entry);
		return;
	}
	hash_seq_init(&scan, cache);
	while ((entry = hash_seq_search(&scan)) != NULL)
		forget(entry);
}

/* The terms of a text index follow its configuration. */
static void
on_text_search_changed(Datum argument, int syscache, uint32 hash)
{
	on_relation_invalidated(argument, InvalidOid);
}

void
table_cache_init(void)
{
	CacheRegisterSyscacheCallback(TSCONFIGOID, on_text_search_changed, 0);
	CacheRegisterSyscacheCallback(TSCONFIGMAP, on_text_search_changed, 0);
	CacheRegisterSyscacheCallback(TSDICTOID, on_text_search_changed, 0);
	CacheRegisterRelcacheCallback(on_relation_invalidated, 0);
}

/* An OID column of a cached catalog row, or InvalidOid if there is no such row. */
static Oid
referenced_oid(int syscache, AttrNumber column, Oid key)
{
	return GetSysCacheOid1(syscache, column, ObjectIdGetDatum(key));
}

bool
server_is_olap(Oid server)
{
	Oid wrapper = referenced_oid(FOREIGNSERVEROID, Anum_pg_foreign_server_srvfdw, server);
	Oid handler =
		referenced_oid(FOREIGNDATAWRAPPEROID, Anum_pg_foreign_data_wrapper_fdwhandler, wrapper);
	char *name = OidIsValid(handler) ? get_func_name(handler) : NULL;

	return name != NULL && strcmp(name, "olap_fdw_handler") == 0;
}

bool
table_is_olap(Oid relid)
{
	if (cache != NULL && hash_search(cache, &relid, HASH_FIND, NULL) != NULL)
		return true;

	Oid server = referenced_oid(FOREIGNTABLEREL, Anum_pg_foreign_table_ftserver, relid);

	return OidIsValid(server) && server_is_olap(server);
}

List *
table_list_all(void)
{
	Relation catalog = table_open(ForeignTableRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, ForeignTableRelidIndexId, true, NULL, 0, NULL);
	List *relids = NIL;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_foreign_table form = (Form_pg_foreign_table) GETSTRUCT(tuple);

		if (server_is_olap(form->ftserver))
			relids = lappend_oid(relids, form->ftrelid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

/* DDL refuses an index that the column cannot have, but a configuration can be dropped later. */
static void
describe_indexes(Form_pg_attribute attribute, TableColumn *column, OlapColumn *engine)
{
	const char *indexes = option_find(column->options, "index");
	const char *config = option_find(column->options, OPTION_TEXT_CONFIG);
	uint32 requested = indexes != NULL ? option_parse_indexes(indexes) : 0;

	column->terms = term_column_describe(
		attribute, requested, option_parse_text_config(config ? config : DEFAULT_TEXT_CONFIG));
	engine->indexes = column->terms.indexes;
	engine->term_version = column->terms.version;
	if (engine->type != OLAP_OPAQUE)
		engine->indexes |= requested & OLAP_VALUE_INDEXES;
}

static void
describe_column(Form_pg_attribute attribute, bool is_olap, TableColumn *column, OlapColumn *engine)
{
	const char *value;

	column->attnum = attribute->attnum;
	column->type = attribute->atttypid;
	column->options =
		is_olap ? GetForeignColumnOptions(attribute->attrelid, attribute->attnum) : NIL;
	engine->id = is_olap ? 0 : attribute->attnum;
	engine->name = pstrdup(NameStr(attribute->attname));
	engine->type = codec_engine_type(attribute->atttypid);
	if ((value = option_find(column->options, OPTION_COLUMN_ID)) != NULL)
		engine->id = (uint32) option_parse_count(OPTION_COLUMN_ID, value, 1, PG_INT32_MAX);
	if ((value = option_find(column->options, OPTION_MISSING)) != NULL)
		engine->missing = option_parse_missing(value);
	if ((value = option_find(column->options, "encoding")) != NULL)
		engine->encoding = option_parse_encoding(value);
	describe_indexes(attribute, column, engine);
}

static void
describe_columns(Table *table, TupleDesc attributes, bool is_olap)
{
	TableColumn *columns = palloc0(attributes->natts * sizeof(TableColumn));
	OlapColumn *engine_columns = palloc0(attributes->natts * sizeof(OlapColumn));
	int count = 0;

	for (int i = 0; i < attributes->natts; i++)
	{
		if (TupleDescAttr(attributes, i)->attisdropped)
			continue;
		describe_column(TupleDescAttr(attributes, i), is_olap, &columns[count],
						&engine_columns[count]);
		count++;
	}
	table->columns = columns;
	table->engine.columns = engine_columns;
	table->engine.column_count = count;
}

/* DDL has checked the names, but a column can also vanish with a temporary type. */
static int *
positions_named_by(const Table *table, const char *option, int *count)
{
	const char *value = option_find(table->options, option);
	List *names = value != NULL ? option_parse_names(option, value) : NIL;
	int *positions = palloc(list_length(names) * sizeof(int));
	ListCell *cell;

	*count = 0;
	foreach(cell, names)
	{
		int position = table_column_position(table, get_attnum(table->relid, lfirst(cell)));

		if (position >= 0)
			positions[(*count)++] = position;
	}
	return positions;
}

static void
describe_partitioning(Table *table)
{
	const char *partitions = option_find(table->options, "partitions");
	int count;
	const int *columns = positions_named_by(table, "partition_by", &count);
	bool partitioned = count > 0 && partitions != NULL;

	table->engine.partition_column = partitioned ? columns[0] : -1;
	table->engine.partition_count = partitioned ? option_parse_partitions(partitions) : 0;
}

static int
position_named_by(const Table *table, const char *option)
{
	int count;
	const int *positions = positions_named_by(table, option, &count);

	return count > 0 ? positions[0] : -1;
}

static int
compare_positions(const void *left, const void *right)
{
	return *(const int *) left - *(const int *) right;
}

static const PrimaryKey *
describe_key(const Table *table)
{
	PrimaryKey *key = palloc(sizeof(PrimaryKey));
	int *columns = positions_named_by(table, "primary_key", &key->column_count);

	qsort(columns, key->column_count, sizeof(int), compare_positions);
	key->columns = columns;
	key->version_column = position_named_by(table, "version_column");
	key->delete_column = position_named_by(table, "delete_column");
	return key->column_count > 0 ? key : NULL;
}

static void
describe_options(Table *table)
{
	OlapTable *engine = &table->engine;
	const char *value;

	engine->time_column = position_named_by(table, "time_column");
	table->key = describe_key(table);
	engine->sort_by = positions_named_by(table, "sort_by", &engine->sort_by_count);
	describe_partitioning(table);

	value = option_find(table->options, "segment_size");
	engine->segment_size = value ? option_parse_segment_size(value) : DEFAULT_SEGMENT_SIZE;
	value = option_find(table->options, "segment_rows");
	engine->segment_rows = value ? option_parse_segment_rows(value) : DEFAULT_SEGMENT_ROWS;
	value = option_find(table->options, "seal_after");
	table->seal_after = value ? option_parse_duration("seal_after", value) : DEFAULT_SEAL_AFTER;
	value = option_find(table->options, "flush_interval");
	table->flush_interval =
		value ? option_parse_duration("flush_interval", value) : DEFAULT_FLUSH_INTERVAL;
}

static void
release_segment_list(void *argument)
{
	TableState *state = argument;

	if (state->segment_list != NULL)
		unpin_for_cache(state->segment_list);
}

static Table *
describe_schema(Relation relation, bool is_olap)
{
	Table *table = palloc0(sizeof(Table));

	table->relid = RelationGetRelid(relation);
	table->schema = RelationGetNamespace(relation);
	table->owner = relation->rd_rel->relowner;
	table->options = is_olap ? GetForeignTable(table->relid)->options : NIL;
	table->engine.name = pstrdup(RelationGetRelationName(relation));
	table->engine.database = MyDatabaseId;
	table->engine.relation = table->relid;
	describe_columns(table, RelationGetDescr(relation), is_olap);
	describe_options(table);
	return table;
}

const Table *
table_imagine(Relation relation)
{
	return describe_schema(relation, false);
}

static Table *
describe(Relation relation)
{
	Table *table = describe_schema(relation, true);
	const char *storage_id = option_find(table->options, OPTION_STORAGE_ID);
	MemoryContextCallback *on_deleted = palloc(sizeof(MemoryContextCallback));

	if (storage_id == NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap table \"%s\" has no storage yet", table->engine.name)));
	table->storage_id = option_parse_storage_id(storage_id);
	table_describe_hook(table, RelationGetDescr(relation));
	hidden_columns_describe(table);

	table->state = palloc0(sizeof(TableState));
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
		store_name(&table->state->store_names[kind], table->storage_id, kind);
	on_deleted->func = release_segment_list;
	on_deleted->arg = table->state;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, on_deleted);
	return table;
}

static CacheEntry *
add_to_cache(Relation relation)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap table", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Table *table = describe(relation);
	CacheEntry *entry = hash_search(cache, &table->relid, HASH_ENTER, NULL);

	MemoryContextSwitchTo(caller);
	pin_for_cache(&table->state->pin, memory);
	entry->table = table;
	return entry;
}

const Table *
table_describe(Relation relation)
{
	Oid relid = RelationGetRelid(relation);

	if (cache == NULL)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(CacheEntry)};

		cache = hash_create("olap tables", 16, &control, HASH_ELEM | HASH_BLOBS);
	}

	CacheEntry *entry = hash_search(cache, &relid, HASH_FIND, NULL);

	if (entry == NULL)
		entry = add_to_cache(relation);
	pin_for_current_context(&entry->table->state->pin);
	return entry->table;
}

void
table_require_column_ids(const Table *table)
{
	for (int i = 0; i < table->engine.column_count; i++)
	{
		if (table->engine.columns[i].id == 0)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("column \"%s\" of olap table \"%s\" has no id",
								   table->engine.columns[i].name, table->engine.name),
							errhint("Finish restoring the table, or create it without the option "
									"\"" OPTION_STORAGE_ID "\".")));
	}
}

int
table_column_position(const Table *table, AttrNumber attnum)
{
	/* Only dropped columns put a column before the place that its number gives. */
	for (int i = Min(attnum, table->engine.column_count) - 1; i >= 0; i--)
	{
		if (table->columns[i].attnum == attnum)
			return i;
	}
	return -1;
}

static int
position_among(const Table *table, int position, const AttrNumber *attnums, int count)
{
	for (int i = 0; position >= 0 && i < count; i++)
	{
		if (attnums[i] == table->columns[position].attnum)
			return i;
	}
	return -1;
}

void
table_decode_row(const Table *table, const OlapValue *row, Datum *values, bool *nulls)
{
	for (int i = 0; i < table->engine.column_count; i++)
	{
		int place = table->columns[i].attnum - 1;
		Codec codec;

		if (row[i].kind == OLAP_VALUE_NULL)
			continue;
		codec_init(&codec, table->columns[i].type);
		values[place] = codec_decode(&codec, &row[i], &nulls[place]);
	}
}

OlapTable *
table_with_columns(const Table *table, const AttrNumber *attnums, int count)
{
	const OlapTable *whole = &table->engine;
	OlapTable *part = palloc(sizeof(OlapTable));
	OlapColumn *columns = palloc(count * sizeof(OlapColumn));
	int *sort_by = palloc(whole->sort_by_count * sizeof(int));
	int sorted = 0;

	for (int i = 0; i < count; i++)
	{
		int position = table_column_position(table, attnums[i]);

		if (position < 0)
			elog(ERROR, "olap table \"%s\" has no attribute %d", whole->name, attnums[i]);
		columns[i] = whole->columns[position];
	}
	while (sorted < whole->sort_by_count &&
		   (sort_by[sorted] = position_among(table, whole->sort_by[sorted], attnums, count)) >= 0)
		sorted++;

	*part = *whole;
	part->columns = columns;
	part->column_count = count;
	part->star_tree_count = 0;
	part->sort_by = sort_by;
	part->sort_by_count = sorted;
	part->time_column = position_among(table, whole->time_column, attnums, count);
	part->partition_column = position_among(table, whole->partition_column, attnums, count);
	if (part->partition_column < 0)
		part->partition_count = 0;
	return part;
}
