#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_table.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "ddl/catalog.h"
#include "store/options.h"

static void
set_option(Oid catalog_id, HeapTuple row, int column, const char *name, const char *value)
{
	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed while setting option \"%s\"", name);

	Relation catalog = table_open(catalog_id, RowExclusiveLock);
	bool isnull;
	Datum options = heap_getattr(row, column, RelationGetDescr(catalog), &isnull);
	bool exists = !isnull && option_find(untransformRelOptions(options), name) != NULL;
	DefElem *change = makeDefElem(pstrdup(name), NULL, -1);

	change->defaction = DEFELEM_DROP;
	if (value != NULL)
	{
		change->arg = (Node *) makeString(pstrdup(value));
		change->defaction = exists ? DEFELEM_SET : DEFELEM_ADD;
	}
	if (exists || value != NULL)
	{
		options = transformGenericOptions(catalog_id, isnull ? PointerGetDatum(NULL) : options,
										  list_make1(change), InvalidOid);
		isnull = DatumGetPointer(options) == NULL;
		row = heap_modify_tuple_by_cols(row, RelationGetDescr(catalog), 1, &column, &options,
										&isnull);
		CatalogTupleUpdate(catalog, &row->t_self, row);
	}
	table_close(catalog, RowExclusiveLock);
}

void
set_table_option(Oid relid, const char *name, const char *value)
{
	set_option(ForeignTableRelationId,
			   SearchSysCacheCopy1(FOREIGNTABLEREL, ObjectIdGetDatum(relid)),
			   Anum_pg_foreign_table_ftoptions, name, value);
	CacheInvalidateRelcacheByRelid(relid);
	CommandCounterIncrement();
}

static void
write_column_option(Oid relid, AttrNumber attnum, const char *name, const char *value)
{
	set_option(AttributeRelationId, SearchSysCacheCopyAttNum(relid, attnum),
			   Anum_pg_attribute_attfdwoptions, name, value);
}

void
set_column_option(Oid relid, AttrNumber attnum, const char *name, const char *value)
{
	write_column_option(relid, attnum, name, value);
	CommandCounterIncrement();
}

void
set_column_options(Oid relid, List *attnums, const char *name, List *values)
{
	ListCell *attnum;
	ListCell *value;

	forboth(attnum, attnums, value, values)
		write_column_option(relid, (AttrNumber) lfirst_int(attnum), name, lfirst(value));
	CommandCounterIncrement();
}
