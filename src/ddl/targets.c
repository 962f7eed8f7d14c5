#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "ddl/targets.h"
#include "store/table.h"

static List *
olap_tables_among(List *relids)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, relids)
	{
		if (table_is_olap(lfirst_oid(cell)))
			tables = lappend_oid(tables, lfirst_oid(cell));
	}
	return tables;
}

bool
reaches_olap_table(Oid relid)
{
	return olap_tables_among(find_all_inheritors(relid, NoLock, NULL)) != NIL;
}

static bool
may_pass_columns_on(Oid relid)
{
	char kind = get_rel_relkind(relid);

	return kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_COMPOSITE_TYPE ||
		   (kind != '\0' && has_subclass(relid));
}

/* Those made by CREATE TABLE ... OF, which ALTER TYPE ... CASCADE changes. */
static List *
typed_tables(Oid type)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	List *relids = NIL;
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_class_reloftype, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(type));

	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		relids = lappend_oid(relids, ((Form_pg_class) GETSTRUCT(tuple))->oid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

static List *
lock_olap_descendants(Oid relid, LOCKMODE lock)
{
	List *roots = get_rel_relkind(relid) == RELKIND_COMPOSITE_TYPE
					  ? typed_tables(get_rel_type_id(relid))
					  : list_make1_oid(relid);
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, roots)
	{
		if (reaches_olap_table(lfirst_oid(cell)))
			tables = list_concat_unique_oid(
				tables, olap_tables_among(find_all_inheritors(lfirst_oid(cell), lock, NULL)));
	}
	return tables;
}

List *
lock_olap_targets(RangeVar *name, LOCKMODE lock, bool recurse, Oid *target)
{
	*target = RangeVarGetRelid(name, NoLock, true);
	if (!OidIsValid(*target) ||
		!(table_is_olap(*target) || (recurse && may_pass_columns_on(*target))))
		return NIL;

	*target =
		RangeVarGetRelidExtended(name, lock, RVR_MISSING_OK, RangeVarCallbackOwnsRelation, NULL);
	if (!OidIsValid(*target))
		return NIL;
	return recurse ? lock_olap_descendants(*target, lock)
				   : olap_tables_among(list_make1_oid(*target));
}
