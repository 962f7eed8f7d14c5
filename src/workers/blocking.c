#include "postgres.h"

#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"

#include "workers/blocking.h"

/*
 * Those commands lock the database against new connections, and then give the present ones five
 * seconds to go. So there is no need to hook them, or to repeat their checks of privileges.
 */
bool
database_is_wanted_alone(Oid database)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, database, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&tag, RowExclusiveLock, true);
	return false;
}

static bool
is_blocked_by(int waiter, int pid)
{
	ArrayType *array =
		DatumGetArrayTypeP(DirectFunctionCall1(pg_blocking_pids, Int32GetDatum(waiter)));
	const int32 *blockers = (const int32 *) ARR_DATA_PTR(array);

	for (int i = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) - 1; i >= 0; i--)
	{
		if (blockers[i] == pid)
			return true;
	}
	return false;
}

/* With a valid `relid`, only those count who keep writers out of that table while they wait. */
static bool
blocks_a_waiter(int pid, Oid database, Oid relid)
{
	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		/*
		 * Read without a lock, only to spare most processes the exact and costly question. The
		 * memory of a LOCK never becomes anything else.
		 */
		const volatile PGPROC *process = &ProcGlobal->allProcs[i];
		const LOCK *awaited = process->waitLock;

		if (awaited == NULL || awaited->tag.locktag_type != LOCKTAG_RELATION ||
			awaited->tag.locktag_field1 != database)
			continue;
		if (OidIsValid(relid) && (awaited->tag.locktag_field2 != relid ||
								  !DoLockModesConflict(process->waitLockMode, RowExclusiveLock)))
			continue;
		if (is_blocked_by(process->pid, pid))
			return true;
	}
	return false;
}

bool
process_blocks_another(int pid, Oid database)
{
	return blocks_a_waiter(pid, database, InvalidOid);
}

bool
transaction_holds_up_writers(Oid relid)
{
	return blocks_a_waiter(MyProcPid, MyDatabaseId, relid);
}
