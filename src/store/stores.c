#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "store/options.h"
#include "store/segment_columns.h"
#include "store/stream_columns.h"
#include "store/table_state.h"

#define STORE_PREFIX "_olap_"

static const StoreColumn segment_columns[SEGMENT_COLUMNS] = {
	[SEGMENT_ID] = {"id", INT8OID},
	[SEGMENT_ROW_COUNT] = {"row_count", INT8OID},
	[SEGMENT_STORED_BYTES] = {"stored_bytes", INT8OID},
	[SEGMENT_CHUNK_COUNT] = {"chunk_count", INT8OID},
	[SEGMENT_CREATED] = {"created", TIMESTAMPTZOID},
	[SEGMENT_TIME_COLUMN] = {"time_column", INT8OID},
	[SEGMENT_MIN_TIME] = {"min_time", INT8OID},
	[SEGMENT_MAX_TIME] = {"max_time", INT8OID},
	[SEGMENT_DELETES_FROM] = {"deletes_from", INT8OID},
	[SEGMENT_FLOOR] = {"floor", INT8OID},
	[SEGMENT_SEALED] = {"sealed", BOOLOID},
	[SEGMENT_SUMMARY] = {"summary", BYTEAOID},
	[SEGMENT_FIRST_CHUNK] = {"first_chunk", BYTEAOID},
};
static const StoreColumn chunk_columns[CHUNK_COLUMNS] = {
	[CHUNK_SEGMENT_ID] = {"segment_id", INT8OID},
	[CHUNK_NUMBER] = {"number", INT8OID},
	[CHUNK_DATA] = {"data", BYTEAOID},
};
static const StoreColumn offset_columns[] = {OFFSETS_COLUMNS};
static const StoreColumn rejected_columns[] = {REJECTED_COLUMNS};

const StoreDefinition store_definitions[STORE_KINDS] = {
	[STORE_SEGMENTS] = {"segments", segment_columns, SEGMENT_COLUMNS, .key_count = 1},
	[STORE_CHUNKS] = {"chunks", chunk_columns, CHUNK_COLUMNS, .key_count = 2},
	[STORE_OFFSETS] = {"offsets", offset_columns, lengthof(offset_columns), OFFSETS_KEY_COUNT,
					   .for_streams = true, .survives_truncate = true},
	[STORE_REJECTED] = {"rejected", rejected_columns, lengthof(rejected_columns),
						REJECTED_KEY_COUNT, .for_streams = true, .survives_truncate = true},
};

void
store_name(NameData *name, uint64 storage_id, StoreKind kind)
{
	snprintf(NameStr(*name), NAMEDATALEN, STORE_PREFIX "%016llx_%s",
			 (unsigned long long) storage_id, store_definitions[kind].suffix);
}

const StoreDefinition *
store_parse_name(const char *name, uint64 *storage_id)
{
	NameData expected;

	if (strncmp(name, STORE_PREFIX, strlen(STORE_PREFIX)) != 0)
		return NULL;
	*storage_id = strtoull(name + strlen(STORE_PREFIX), NULL, 16);
	for (StoreKind kind = 0; kind < STORE_KINDS; kind++)
	{
		store_name(&expected, *storage_id, kind);
		if (strcmp(name, NameStr(expected)) == 0)
			return &store_definitions[kind];
	}
	return NULL;
}

Oid
store_find(Oid schema, uint64 storage_id, StoreKind kind)
{
	NameData name;

	store_name(&name, storage_id, kind);
	return get_relname_relid(NameStr(name), schema);
}

bool
store_is_needed(const Table *table, StoreKind kind)
{
	return !store_definitions[kind].for_streams || option_find(table->options, "topic") != NULL;
}

static bool
has_shape(Relation store, const StoreDefinition *definition)
{
	TupleDesc attributes = RelationGetDescr(store);

	if (store->rd_rel->relkind != RELKIND_RELATION || store->rd_rel->relam != HEAP_TABLE_AM_OID ||
		attributes->natts != definition->column_count)
		return false;
	for (int i = 0; i < attributes->natts; i++)
	{
		if (TupleDescAttr(attributes, i)->atttypid != definition->columns[i].type)
			return false;
	}
	return true;
}

Relation
store_open(const Table *table, StoreKind kind, LOCKMODE mode)
{
	const char *name = NameStr(table->state->store_names[kind]);
	Oid relid = get_relname_relid(name, table->schema);
	Relation store = OidIsValid(relid) ? try_table_open(relid, mode) : NULL;

	if (store == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("the data of olap table \"%s\" is missing", table->engine.name),
				 errdetail("It is kept in table \"%s\", which does not exist.", name),
				 errhint("Restore that table and the others named like it, or use TRUNCATE to "
						 "start without rows.")));
	if (store->rd_rel->relowner != table->owner)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap table \"%s\" and its store \"%s\" have different owners",
							   table->engine.name, name)));
	if (!has_shape(store, &store_definitions[kind]))
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("store \"%s\" of olap table \"%s\" has been altered", name,
							   table->engine.name)));
	return store;
}

Oid
store_primary_key(Relation store)
{
#if PG_VERSION_NUM >= 180000
	return RelationGetPrimaryKeyIndex(store, false);
#else
	return RelationGetPrimaryKeyIndex(store);
#endif
}

SysScanDesc
store_scan(Relation store, Snapshot snapshot, const int64 *keys, int key_count)
{
	Oid index = store_primary_key(store);
	ScanKeyData scan_keys[STORE_MAX_KEYS];

	Assert(key_count <= STORE_MAX_KEYS);
	for (int i = 0; i < key_count; i++)
		ScanKeyInit(&scan_keys[i], (AttrNumber) (i + 1), BTEqualStrategyNumber, F_INT8EQ,
					Int64GetDatum(keys[i]));
	return systable_beginscan(store, index, OidIsValid(index), snapshot, key_count, scan_keys);
}

/* An index expression is the owner's code, which must not run as whoever writes the table. */
static CatalogIndexState
open_plain_indexes(Relation store)
{
	CatalogIndexState indexes = CatalogOpenIndexes(store);

	for (int i = 0; i < indexes->ri_NumIndices; i++)
	{
		const IndexInfo *info = indexes->ri_IndexRelationInfo[i];

		if (info->ii_Expressions != NIL || info->ii_Predicate != NIL || info->ii_ExclusionOps)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("store \"%s\" must not have the index \"%s\"",
								   RelationGetRelationName(store),
								   RelationGetRelationName(indexes->ri_IndexRelationDescs[i]))));
	}
	return indexes;
}

static void
add_to_index(Relation store, Relation index, IndexInfo *info, HeapTuple tuple)
{
	Datum keys[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	for (int i = 0; i < info->ii_NumIndexAttrs; i++)
		keys[i] =
			heap_getattr(tuple, info->ii_IndexAttrNumbers[i], RelationGetDescr(store), &nulls[i]);
	index_insert(index, keys, nulls, &tuple->t_self, store,
				 info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
}

void
store_insert(Relation store, Datum *values, bool *nulls, CommandId command)
{
	CatalogIndexState indexes = open_plain_indexes(store);
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(store), values, nulls);

	heap_insert(store, tuple, command, 0, NULL);
	for (int i = 0; i < indexes->ri_NumIndices; i++)
	{
		if (indexes->ri_IndexRelationInfo[i]->ii_ReadyForInserts)
			add_to_index(store, indexes->ri_IndexRelationDescs[i], indexes->ri_IndexRelationInfo[i],
						 tuple);
	}
	heap_freetuple(tuple);
	CatalogCloseIndexes(indexes);
}

void
store_delete(Relation store, Snapshot snapshot, const int64 *keys, int key_count)
{
	SysScanDesc scan = store_scan(store, snapshot, keys, key_count);
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		simple_heap_delete(store, &tuple->t_self);
	}
	systable_endscan(scan);
}

void
store_update(Relation store, ItemPointer row, Datum *values, bool *nulls)
{
	CatalogIndexState indexes = open_plain_indexes(store);
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(store), values, nulls);

	CatalogTupleUpdateWithInfo(store, row, tuple, indexes);
	heap_freetuple(tuple);
	CatalogCloseIndexes(indexes);
}
