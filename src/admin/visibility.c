#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "admin/visibility.h"
#include "bridge/subtransaction.h"
#include "modify/writer.h"
#include "store/lifecycle.h"

static bool
is_visible(Oid relid, bool owned_only)
{
	Oid user = GetUserId();
	bool is_gone = false;

	if (owned_only)
		return has_privs_of_role(user, relation_owner(relid));
	if (pg_class_aclcheck_ext(relid, user, ACL_SELECT, &is_gone) == ACLCHECK_OK)
		return true;
	return !is_gone &&
		   pg_attribute_aclcheck_all(relid, user, ACL_SELECT, ACLMASK_ALL) == ACLCHECK_OK;
}

typedef struct Visit
{
	ReturnSetInfo *result;
	Relation relation;
	TableRowsFunction add_rows;
} Visit;

static void
add_rows_of_table(void *state)
{
	const Visit *visit = state;
	const Table *table = table_describe(visit->relation);

	if (stores_exist(table))
		visit->add_rows(visit->result, visit->relation, table);
}

/* Any owner can break a table's stores, which must not take the views away from everyone. */
static void
report_broken_table(ErrorData *error)
{
	if (error->sqlerrcode != ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE &&
		error->sqlerrcode != ERRCODE_DATA_CORRUPTED &&
		error->sqlerrcode != ERRCODE_FEATURE_NOT_SUPPORTED)
		ReThrowError(error);
	ereport(WARNING, (errcode(error->sqlerrcode), errmsg("%s", error->message),
					  errdetail("The table is left out of the view.")));
}

static void
visit(ReturnSetInfo *result, Oid relid, TableRowsFunction add_rows)
{
	Relation relation = try_relation_open(relid, AccessShareLock);

	if (relation == NULL)
		return;
	if (!RELATION_IS_OTHER_TEMP(relation))
	{
		writers_flush_for_reader(relid, GetActiveSnapshot());

		ErrorData *error =
			try_in_subtransaction(add_rows_of_table, &(Visit){result, relation, add_rows});

		if (error != NULL)
			report_broken_table(error);
	}
	relation_close(relation, NoLock);
}

Datum
list_visible_tables(FunctionCallInfo fcinfo, bool owned_only, TableRowsFunction add_rows)
{
	List *relids = table_list_all();
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap view", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);

	MemoryContext caller = MemoryContextSwitchTo(memory);

	foreach(cell, relids)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_visible(lfirst_oid(cell), owned_only))
			visit((ReturnSetInfo *) fcinfo->resultinfo, lfirst_oid(cell), add_rows);
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return (Datum) 0;
}
