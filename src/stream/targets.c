#include "postgres.h"

#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "store/table.h"
#include "stream/config.h"
#include "stream/targets.h"

bool
user_owns_table(Oid relid)
{
#if PG_VERSION_NUM >= 160000
	return object_ownercheck(RelationRelationId, relid, GetUserId());
#else
	return pg_class_ownercheck(relid, GetUserId());
#endif
}

static void
check_access(Oid relid, TargetAccess access)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	if (user_owns_table(relid))
		return;
	if (access == TARGET_OWNER || pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(access == TARGET_OWNER ? ACLCHECK_NOT_OWNER : ACLCHECK_NO_PRIV,
					   get_relkind_objtype(get_rel_relkind(relid)), name);
	if (access == TARGET_READER_OF_ALL_ROWS &&
		check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", name),
				errdetail("Row-level security hides some of its rows."));
}

List *
target_tables(Oid relid, TargetAccess access, LOCKMODE mode)
{
	List *tables = NIL;
	ListCell *cell;

	/* Before the lock, so that no stranger queues for it, and again once nothing can change. */
	check_access(relid, access);
	if (mode != NoLock)
	{
		LockRelationOid(relid, mode);
		check_access(relid, access);
	}
	if (table_is_olap(relid))
		return list_make1_oid(relid);
	if (get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not an olap table or a partitioned table", get_rel_name(relid)));

	foreach(cell, find_all_inheritors(relid, mode, NULL))
	{
		if (!table_is_olap(lfirst_oid(cell)))
			continue;
		if (access == TARGET_OWNER)
			check_access(lfirst_oid(cell), access);
		tables = lappend_oid(tables, lfirst_oid(cell));
	}
	return tables;
}

List *
target_streams(Oid relid, TargetAccess access, LOCKMODE mode)
{
	List *streams = NIL;
	ListCell *cell;

	foreach(cell, target_tables(relid, access, mode))
	{
		if (table_has_topic(lfirst_oid(cell)))
			streams = lappend_oid(streams, lfirst_oid(cell));
	}
	if (streams == NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" has no stream", get_rel_name(relid)),
				errhint("Give an olap table the option \"topic\"."));
	return streams;
}
