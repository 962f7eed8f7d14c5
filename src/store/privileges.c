#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "store/lifecycle.h"
#include "store/privileges.h"

static ExecutorCheckPerms_hook_type next_check_hook;

/* The olap tables whose stores this transaction is dumping. */
static List *dumped_tables;

/* Runs for every relation of every statement, so it allocates nothing. */
static const StoreDefinition *
store_by_name(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	uint64 storage_id;

	if (!HeapTupleIsValid(tuple))
		return NULL;

	const StoreDefinition *named =
		store_parse_name(NameStr(((Form_pg_class) GETSTRUCT(tuple))->relname), &storage_id);

	ReleaseSysCache(tuple);
	return named;
}

static const char *
explain_refusal(const StoreDefinition *kind, AclMode required)
{
	if (required != ACL_SELECT)
		return "It stores an olap table, and only its owner may change it.";
	if (kind->for_streams)
		return "It stores a stream's messages or errors, which are for its owner and "
			   "pg_read_all_data.";
	return "It stores an olap table, and reading it needs SELECT on that.";
}

static bool
check_store(Oid store, Oid user, AclMode required, bool raise)
{
	const StoreDefinition *kind = required != 0 ? store_by_name(store) : NULL;

	if (kind == NULL || has_privs_of_role(user, relation_owner(store)))
		return true;

	/* Messages may have fields that the table leaves out. */
	Oid table = kind->for_streams ? InvalidOid : store_find_table(store);

	/* Without a table, only a role that may read everything can be known to be entitled. */
	if (required == ACL_SELECT &&
		(OidIsValid(table) ? pg_class_aclcheck(table, user, ACL_SELECT) == ACLCHECK_OK
						   : has_privs_of_role(user, ROLE_PG_READ_ALL_DATA)))
		return true;
	if (raise)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied for table %s", get_rel_name(store)),
						errdetail("%s", explain_refusal(kind, required))));
	return false;
}

void
store_require_owner(Oid relid)
{
	check_store(relid, GetUserId(), ACL_UPDATE, true);
}

static void
forget_dumped_tables(void *argument)
{
	dumped_tables = NIL;
}

void
store_note_dump_lock(Oid relid)
{
	static MemoryContextCallback at_transaction_end = {.func = forget_dumped_tables};
	Oid table = store_find_table(relid);

	if (!OidIsValid(table))
		return;

	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	bool is_first = dumped_tables == NIL;

	dumped_tables = lappend_oid(dumped_tables, table);
	if (is_first)
		MemoryContextRegisterResetCallback(TopTransactionContext, &at_transaction_end);
	MemoryContextSwitchTo(caller);
}

static bool
check_relation(Oid relid, Oid check_as, AclMode required, bool raise)
{
	if (raise && (required & ACL_SELECT) != 0 && list_member_oid(dumped_tables, relid))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot read olap table \"%s\" while its stores are being dumped",
						get_rel_name(relid)),
				 errdetail("The dump would hold every row twice."),
				 errhint("Leave out --include-foreign-data: a plain dump has all the rows.")));
	return check_store(relid, OidIsValid(check_as) ? check_as : GetUserId(), required, raise);
}

#if PG_VERSION_NUM >= 160000
static bool
check_permissions(List *range_table, List *permissions, bool raise)
{
	ListCell *cell;

	foreach(cell, permissions)
	{
		RTEPermissionInfo *info = lfirst_node(RTEPermissionInfo, cell);

		if (!check_relation(info->relid, info->checkAsUser, info->requiredPerms, raise))
			return false;
	}
	return next_check_hook == NULL || next_check_hook(range_table, permissions, raise);
}
#else
static bool
check_permissions(List *range_table, bool raise)
{
	ListCell *cell;

	foreach(cell, range_table)
	{
		RangeTblEntry *entry = lfirst_node(RangeTblEntry, cell);

		if (entry->rtekind == RTE_RELATION &&
			!check_relation(entry->relid, entry->checkAsUser, entry->requiredPerms, raise))
			return false;
	}
	return next_check_hook == NULL || next_check_hook(range_table, raise);
}
#endif

void
store_privileges_init(void)
{
	next_check_hook = ExecutorCheckPerms_hook;
	ExecutorCheckPerms_hook = check_permissions;
}
