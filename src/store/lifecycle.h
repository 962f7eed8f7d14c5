/* Making, activating and emptying a table's stores. */
#pragma once

#include "store/stores.h"

/* Whether every store that the table needs exists. */
extern bool stores_exist(const Table *table);

/*
 * Whether they also have their primary keys and header rows, which a restore reaches last.
 * Workers leave a table alone until then.
 */
extern bool stores_are_active(const Table *table);

/* Readies the stores for writing, or raises an error. Every writer calls it first. */
extern void stores_activate(const Table *table);

/* Creates the store, with its header row, unless it exists. */
extern void store_create(const Table *table, StoreKind kind);

/* The OIDs of those that exist and have the table's owner. Takes no lock. */
extern List *stores_of(Oid relid);

/* Makes dropping the table drop its stores, a link that dumps and pg_upgrade lose. */
extern void stores_link(Oid relid);

/* The olap table that this relation is a store of, or InvalidOid. */
extern Oid store_find_table(Oid store);
/* The olap tables in the schema that have this storage id. */
extern List *tables_with_storage_id(Oid schema, uint64 storage_id);

/* Removes all rows, and replaces missing stores. Needs an AccessExclusiveLock on the table. */
extern void stores_truncate(const Table *table);

/* These two take no lock, and return NULL or InvalidOid for a relation that is gone. */
extern const char *table_option_of(Oid relid, const char *name);
extern Oid relation_owner(Oid relid);
