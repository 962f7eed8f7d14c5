#include "postgres.h"

#include "catalog/partition.h"
#include "catalog/pg_foreign_table.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/lock.h"
#include "utils/lsyscache.h"

#include "store/lock.h"

static LOCKTAG
tag_of(const Table *table, TableLock lock)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ForeignTableRelationId, table->relid, lock);
	return tag;
}

bool
table_lock(const Table *table, TableLock lock, bool wait)
{
	LOCKTAG tag = tag_of(table, lock);

	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
parent_take_turn(const Table *table)
{
	if (table->key != NULL && get_rel_relispartition(table->relid))
		table_lock(&(Table){.relid = llast_oid(get_partition_ancestors(table->relid))},
				   TABLE_LOCK_TURN, true);
}

bool
table_lock_is_held_by_user(const Table *table, TableLock lock)
{
	LOCKTAG tag = tag_of(table, lock);
	const LockData *all = GetLockStatusData();

	for (int i = 0; i < all->nelements; i++)
	{
		const LockInstanceData *holder = &all->locks[i];

		if (holder->holdMask != 0 && memcmp(&holder->locktag, &tag, sizeof(tag)) == 0)
			return holder->pid == 0 || GetBackgroundWorkerTypeByPid(holder->pid) == NULL;
	}
	return false;
}
