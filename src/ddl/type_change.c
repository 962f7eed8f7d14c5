#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "ddl/type_change.h"
#include "ddl/validation.h"
#include "store/table.h"

typedef struct TypeUse
{
	Oid relid;
	AttrNumber attnum;
	bool is_nested; /* in an array, a composite or a range, and not only under domains */
} TypeUse;

static List *find_uses(List *uses, Oid type, bool is_nested);

static List *
follow_column(List *uses, Oid relid, AttrNumber attnum, bool is_nested)
{
	Oid row_type = get_rel_type_id(relid);

	if (table_is_olap(relid))
	{
		TypeUse *use = palloc(sizeof(TypeUse));

		*use = (TypeUse){relid, attnum, is_nested};
		uses = lappend(uses, use);
	}
	return OidIsValid(row_type) ? find_uses(uses, row_type, true) : uses;
}

/* Columns, and the types that are built on a type, all depend on it. */
static List *
find_uses(List *uses, Oid type, bool is_nested)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	HeapTuple tuple;

	check_stack_depth();
	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(TypeRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(type));

	SysScanDesc scan =
		systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend dependent = (Form_pg_depend) GETSTRUCT(tuple);

		if (dependent->classid == TypeRelationId)
			uses = find_uses(uses, dependent->objid,
							 is_nested || get_typtype(dependent->objid) != TYPTYPE_DOMAIN);
		else if (dependent->classid == RelationRelationId && dependent->objsubid > 0)
			uses =
				follow_column(uses, dependent->objid, (AttrNumber) dependent->objsubid, is_nested);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return uses;
}

static void
refuse(Oid type, const char *change, const TypeUse *use)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot %s %s", change, format_type_be(type)),
			 errdetail("Column \"%s\" of olap table \"%s\" stores values of it.",
					   get_attname(use->relid, use->attnum, false), get_rel_name(use->relid))));
}

void
refuse_if_type_is_stored(Oid type, const char *change)
{
	List *uses = OidIsValid(type) ? find_uses(NIL, type, false) : NIL;

	if (uses != NIL)
		refuse(type, change, linitial(uses));
}

void
validate_domain(Oid domain)
{
	List *uses = find_uses(NIL, domain, false);
	ListCell *cell;

	foreach(cell, uses)
	{
		const TypeUse *use = lfirst(cell);

		if (use->is_nested)
			refuse(domain, "check the nested values of domain", use);
		LockRelationOid(use->relid, ShareLock);
		if (OidIsValid(get_atttype(use->relid, use->attnum)))
			validate_rows(use->relid, &(Validation){.in_domain = list_make1_int(use->attnum)});
	}
}
