#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/codec.h"
#include "ddl/obstacles.h"
#include "store/lifecycle.h"

/* Gives a line for each obstacle of the table $1. olap.convert has fixed the search path. */
static const char *const dependents_query =
	"SELECT pg_describe_object(catalog, object, 0) || remark FROM ("
	"  SELECT 'pg_constraint'::regclass, oid,"
	"         CASE WHEN conrelid = $1 THEN '' ELSE ' refers to it' END"
	"  FROM pg_constraint WHERE conrelid = $1 AND contype NOT IN ('c', 'n') OR confrelid = $1"
	"  UNION SELECT 'pg_class'::regclass, indexrelid, ' is unique' FROM pg_index"
	"  WHERE indrelid = $1 AND indisunique AND NOT EXISTS"
	"    (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f')"
	"  UNION SELECT 'pg_policy'::regclass, oid, '' FROM pg_policy WHERE polrelid = $1"
	"  UNION SELECT 'pg_rewrite'::regclass, oid, '' FROM pg_rewrite WHERE ev_class = $1"
	"  UNION SELECT 'pg_trigger'::regclass, oid, ' has a transition table' FROM pg_trigger"
	"  WHERE (tgrelid = $1 OR tgrelid IN (SELECT relid FROM pg_partition_ancestors($1)))"
	"    AND coalesce(tgoldtable, tgnewtable) IS NOT NULL"
	"  UNION SELECT 'pg_publication'::regclass, p.oid, ' publishes it' FROM pg_publication p"
	"  WHERE EXISTS (SELECT FROM pg_get_publication_tables(p.pubname::text)"
	"                WHERE relid = $1 OR relid IN (SELECT a.relid FROM pg_partition_ancestors($1) "
	"a))"
	"  UNION SELECT 'pg_subscription'::regclass, srsubid, ' writes to it' FROM pg_subscription_rel"
	"  WHERE srrelid = $1 OR srrelid IN (SELECT relid FROM pg_partition_ancestors($1))"
	"  UNION SELECT classid, objid, ' uses a system column' FROM pg_depend JOIN pg_attribute"
	"    ON (attrelid, attnum) = (refobjid, refobjsubid)"
	"  WHERE refclassid = 'pg_class'::regclass AND refobjid = $1 AND attnum < 0"
	"    AND attname <> 'tableoid'"
	"  UNION SELECT classid, objid, ' uses TABLESAMPLE' FROM pg_depend JOIN pg_rewrite r"
	"    ON (classid, objid) = (r.tableoid, r.oid)"
	"  WHERE refclassid = 'pg_class'::regclass AND refobjid = $1"
	"    AND ev_action::text LIKE '%{TABLESAMPLECLAUSE %'"
	") obstacles(catalog, object, remark) ORDER BY 1";

/* Under the latest snapshot, since the transaction's own may be older than the table's lock. */
static void
list_dependents(StringInfo lines, Oid relid)
{
	Datum argument = ObjectIdGetDatum(relid);

	SPI_connect();
	if (SPI_execute_snapshot(SPI_prepare(dependents_query, 1, (Oid[]){OIDOID}), &argument, NULL,
							 GetLatestSnapshot(), InvalidSnapshot, true, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not list what depends on relation %u", relid);
	for (uint64 i = 0; i < SPI_processed; i++)
		appendStringInfo(lines, "\n%s",
						 SPI_getvalue(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1));
	SPI_finish();
}

static void
list_properties(StringInfo lines, Relation relation)
{
	const FormData_pg_class *form = relation->rd_rel;

	if (IsSystemRelation(relation))
		appendStringInfoString(lines, "\nit is a system catalog");
	if (OidIsValid(store_find_table(form->oid)))
		appendStringInfoString(lines, "\nit is a store of an olap table");
	if (form->relpersistence != RELPERSISTENCE_PERMANENT)
		appendStringInfoString(lines, "\nit is temporary or unlogged");
	if (OidIsValid(form->reloftype))
		appendStringInfoString(lines, "\nit is a typed table");
	if (form->relrowsecurity || form->relforcerowsecurity)
		appendStringInfoString(lines, "\nit has row security");
	for (int i = 0; i < form->relnatts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);

		if (!column->attisdropped && !codec_supports(column->atttypid))
			appendStringInfo(lines, "\ncolumn %s has type %s",
							 quote_identifier(NameStr(column->attname)),
							 format_type_be(column->atttypid));
	}
}

void
refuse_obstacles(Relation relation)
{
	StringInfoData lines;

	initStringInfo(&lines);
	list_properties(&lines, relation);
	list_dependents(&lines, RelationGetRelid(relation));
	if (lines.len > 0)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot convert table \"%s\" to an olap table",
							   RelationGetRelationName(relation)),
						errdetail("These prevent it:%s", lines.data)));
}
