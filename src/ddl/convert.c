/*
 * olap.convert. The relation keeps its OID and only changes its kind, so that all that belongs or
 * refers to it stays as it is. It becomes an olap table first, and stops being a heap last.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/multixact.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_am.h"
#include "catalog/storage.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "ddl/definition.h"
#include "ddl/obstacles.h"
#include "modify/writer.h"
#include "store/lifecycle.h"

PG_FUNCTION_INFO_V1(olap_convert);

static void
require_own_table(Oid relid)
{
	char kind = get_rel_relkind(relid);

	if (kind == '\0')
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relid)));
	if (!has_privs_of_role(GetUserId(), relation_owner(relid)))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(kind), get_rel_name(relid));
	if (kind != RELKIND_RELATION)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg(table_is_olap(relid) ? "\"%s\" is an olap table already"
										 : "\"%s\" is not a heap table",
					get_rel_name(relid)),
			 kind == RELKIND_PARTITIONED_TABLE ? errhint("Convert each of its partitions.") : 0));
}

static void
drop_relation(Oid relid)
{
	ObjectAddress object;

	CommandCounterIncrement();
	ObjectAddressSet(object, RelationRelationId, relid);
	performDeletion(&object, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

static void
drop_indexes(Relation relation)
{
	List *indexes = RelationGetIndexList(relation);
	ListCell *cell;

	foreach(cell, indexes)
	{
		Relation index = index_open(lfirst_oid(cell), AccessExclusiveLock);

		ereport(NOTICE, errmsg("dropping index \"%s\"", RelationGetRelationName(index)));
		if (index->rd_rel->relispartition)
			IndexSetParentIndex(index, InvalidOid);
		index_close(index, NoLock);
		drop_relation(lfirst_oid(cell));
	}
}

static void
copy_rows(Relation relation)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan_strat(relation, snapshot, 0, NULL, true, false);
	TupleTableSlot *row = table_slot_create(relation, NULL);
	Writer *writer = writer_create(relation, GetCurrentCommandId(true));

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		writer_append(writer, row);
	}
	writer_finish(writer);
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
}

/* pg_dump would write a SET COMPRESSION, which a foreign table refuses. */
static void
clear_compression(Oid relid, int attribute_count)
{
	Relation catalog = table_open(AttributeRelationId, RowExclusiveLock);

	for (int attnum = 1; attnum <= attribute_count; attnum++)
	{
		HeapTuple row = SearchSysCacheCopyAttNum(relid, (AttrNumber) attnum);

		if (row == NULL)
			continue;
		((Form_pg_attribute) GETSTRUCT(row))->attcompression = '\0';
		CatalogTupleUpdate(catalog, &row->t_self, row);
	}
	table_close(catalog, RowExclusiveLock);
}

/* Leaves the row in pg_class as CREATE FOREIGN TABLE makes it, but for the statistics. */
static void
mark_foreign(Oid relid)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple old = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	HeapTuple row =
		heap_modify_tuple_by_cols(old, RelationGetDescr(catalog), 1,
								  (int[]){Anum_pg_class_reloptions}, (Datum[]){0}, (bool[]){true});
	Form_pg_class form = (Form_pg_class) GETSTRUCT(row);

	form->relkind = RELKIND_FOREIGN_TABLE;
	form->relam = InvalidOid;
	form->relfilenode = InvalidOid;
	form->reltablespace = InvalidOid;
	form->reltoastrelid = InvalidOid;
	form->relallvisible = 0;
	form->relhasindex = false;
	form->relreplident = REPLICA_IDENTITY_NOTHING;
	form->relfrozenxid = InvalidTransactionId;
	form->relminmxid = InvalidMultiXactId;
	CatalogTupleUpdate(catalog, &row->t_self, row);
	table_close(catalog, RowExclusiveLock);
}

static void
drop_heap(Relation relation)
{
	Oid relid = RelationGetRelid(relation);
	Oid toast = relation->rd_rel->reltoastrelid;

	CheckTableForSerializableConflictIn(relation);
	RelationClearMissing(relation);
	CommandCounterIncrement();
	clear_compression(relid, RelationGetNumberOfAttributes(relation));
	deleteDependencyRecordsForClass(RelationRelationId, relid, AccessMethodRelationId,
									DEPENDENCY_NORMAL);
	RelationDropStorage(relation);
	mark_foreign(relid);
	if (OidIsValid(toast))
	{
		deleteDependencyRecordsFor(RelationRelationId, toast, false);
		drop_relation(toast);
	}
	CommandCounterIncrement();
}

Datum
olap_convert(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	CreateForeignTableStmt foreign = {.servername = "olap"};

	PreventCommandIfReadOnly("olap.convert()");
	/* Before the lock, so that only the owner can queue for it, and again under it. */
	require_own_table(relid);

	Relation relation = relation_open(relid, AccessExclusiveLock);

	require_own_table(relid);
	CheckTableNotInUse(relation, "convert");
	refuse_obstacles(relation);

	drop_indexes(relation);
	CreateForeignTable(&foreign, relid);
	CommandCounterIncrement();
	if (!table_is_olap(relid))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("server \"%s\" is not of olap_fdw", foreign.servername)));
	definition_create(relid);
	copy_rows(relation);
	drop_heap(relation);
	relation_close(relation, NoLock);
	table_announce_change(relid);
	PG_RETURN_VOID();
}
