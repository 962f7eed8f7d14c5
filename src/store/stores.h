/*
 * The stores: the heap tables _olap_<storage_id>_<kind> that hold all that an olap table keeps.
 *
 * A store's primary key is its leading columns, all bigint. Its header row has STORE_HEADER_KEY in
 * each of them. The owner can write to a store, so any column may be NULL or nonsense.
 */
#pragma once

#include "access/genam.h"
#include "access/htup.h"
#include "storage/lockdefs.h"
#include "utils/snapshot.h"

#include "store/table.h"

#define STORE_HEADER_KEY (-1)
#define STORE_MAX_KEYS 4

typedef enum StoreKind
{
	STORE_SEGMENTS,
	STORE_CHUNKS,
	STORE_OFFSETS,  /* this and the next: only once the table has had a topic */
	STORE_REJECTED, /* their columns are in stream_columns.h */
	STORE_KINDS,
} StoreKind;

typedef struct StoreColumn
{
	const char *name;
	Oid type;
} StoreColumn;

typedef struct StoreDefinition
{
	const char *suffix;
	const StoreColumn *columns;
	int column_count;
	int key_count;
	bool for_streams;
	bool survives_truncate;
} StoreDefinition;

extern const StoreDefinition store_definitions[STORE_KINDS];

/* InvalidOid if there is none. Takes no lock and checks nothing. */
extern Oid store_find(Oid schema, uint64 storage_id, StoreKind kind);
extern void store_name(NameData *name, uint64 storage_id, StoreKind kind);
/* The kind of store that has such a name, with the storage id in it; or NULL. */
extern const StoreDefinition *store_parse_name(const char *name, uint64 *storage_id);

/* Whether the table, with its present options, needs this store. */
extern bool store_is_needed(const Table *table, StoreKind kind);

/*
 * Raises an error if the store is missing, or is not what it should be. Checks no privilege.
 * Close it with table_close(store, NoLock).
 */
extern Relation store_open(const Table *table, StoreKind kind, LOCKMODE mode);

/* InvalidOid until a restore has reached it. */
extern Oid store_primary_key(Relation store);

/*
 * The rows whose first `key_count` columns equal `keys`, through the primary key; with no keys,
 * all rows, the header too. Go on with systable_getnext() and systable_endscan().
 */
extern SysScanDesc store_scan(Relation store, Snapshot snapshot, const int64 *keys, int key_count);

/* These keep the indexes, and fire no triggers. */
extern void store_insert(Relation store, Datum *values, bool *nulls, CommandId command);
/* Deletes the rows that store_scan() finds. */
extern void store_delete(Relation store, Snapshot snapshot, const int64 *keys, int key_count);
/* Raises an error if another transaction has changed the row. */
extern void store_update(Relation store, ItemPointer row, Datum *values, bool *nulls);
