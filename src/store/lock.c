#include "postgres.h"

#include "catalog/partition.h"
#include "catalog/pg_foreign_table.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/lsyscache.h"

#include "store/lock.h"

bool
table_lock(const Table *table, TableLock lock, bool wait)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ForeignTableRelationId, table->relid, lock);
	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
parent_take_turn(const Table *table)
{
	if (table->key != NULL && get_rel_relispartition(table->relid))
		table_lock(&(Table){.relid = llast_oid(get_partition_ancestors(table->relid))},
				   TABLE_LOCK_TURN, true);
}
