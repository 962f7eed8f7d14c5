/* VACUUM of a table's stores and ANALYZE of the table, which autovacuum does late or never. */
#pragma once

#include "store/segment_list.h"

extern bool statistics_are_stale(Relation relation, int64 row_count);

/* The OIDs of the stores that hold enough dead rows. */
extern List *stores_to_vacuum(const Table *table);

/* These run transactions of their own, and skip a relation that is locked or gone. */
extern void vacuum_relation(Oid relid);
extern void analyze_relation(Oid relid);

/* Vacuum can remove what transactions before this one have deleted from the table's stores. */
extern TransactionId vacuum_horizon(const Table *table);

/* Removes the table's cache files but for those of the listed segments. */
extern void sweep_cache(const Table *table, const SegmentList *list);
