/* What DDL may do to primary_key, version_column and delete_column. */
#pragma once

#include "store/table.h"

/* That the options fit together, and suit their columns. */
extern void key_check(const Table *table);

/* Refuses a change that the stored rows do not allow, and drops tombstones that it outdates. */
extern void key_follow_change(const Table *before, const Table *after);

/* That a new delete_column is true in no row. The stores must match the description by now. */
extern void key_check_flags(const Table *before, const Table *after);

/* For a column that has just been dropped, and that the options still name. */
extern void key_refuse_dropped_column(Oid relid, const char *name);

extern bool key_has_column(const Table *table, AttrNumber attnum);
