/* The olap tables that a function's argument stands for. */
#pragma once

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

#include "store/table.h"

typedef enum TargetAccess
{
	TARGET_READER,
	TARGET_READER_OF_ALL_ROWS, /* to whom no row security applies */
	TARGET_OWNER,
} TargetAccess;

/*
 * The OIDs of the table itself, or of the olap tables among its partitions, locked in `mode`.
 * Raises an error for any other relation, or without the right to it.
 */
extern List *target_tables(Oid relid, TargetAccess access, LOCKMODE mode);

/* Those of them that have a topic. Raises an error if none has. */
extern List *target_streams(Oid relid, TargetAccess access, LOCKMODE mode);

extern bool user_owns_table(Oid relid);
