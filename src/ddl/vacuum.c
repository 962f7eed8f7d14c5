#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "ddl/vacuum.h"
#include "store/lifecycle.h"

/* The ANALYZE that the statement includes, without tables; or NULL. */
static VacuumStmt *
included_analyze(const VacuumStmt *vacuum)
{
	VacuumStmt *analyze = makeNode(VacuumStmt);
	bool is_included = false;
	ListCell *cell;

	foreach(cell, vacuum->options)
	{
		DefElem *option = lfirst(cell);

		if (strcmp(option->defname, "analyze") == 0)
			is_included = defGetBoolean(option);
		else if (strcmp(option->defname, "verbose") == 0 ||
				 strcmp(option->defname, "skip_locked") == 0 ||
				 strcmp(option->defname, "buffer_usage_limit") == 0)
			analyze->options = lappend(analyze->options, option);
	}
	return is_included ? analyze : NULL;
}

/* VACUUM checks the right to each store, and passes over one that has gone meanwhile. */
static List *
stores_below(Oid relid, bool only)
{
	List *tables = !only && get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE
					   ? find_all_inheritors(relid, NoLock, NULL)
					   : list_make1_oid(relid);
	List *targets = NIL;
	ListCell *table;
	ListCell *store;

	foreach(table, tables)
	{
		List *stores = table_is_olap(lfirst_oid(table)) ? stores_of(lfirst_oid(table)) : NIL;

		foreach(store, stores)
			targets = lappend(targets, makeVacuumRelation(NULL, lfirst_oid(store), NIL));
	}
	return targets;
}

static PlannedStmt *
with_statement(const PlannedStmt *plan, VacuumStmt *statement)
{
	PlannedStmt *copy = makeNode(PlannedStmt);

	*copy = *plan;
	copy->utilityStmt = (Node *) statement;
	return copy;
}

List *
vacuum_statements(PlannedStmt *plan)
{
	VacuumStmt *vacuum = copyObject(castNode(VacuumStmt, plan->utilityStmt));
	VacuumStmt *analyze = included_analyze(vacuum);
	List *named = vacuum->rels;
	ListCell *cell;

	if (!vacuum->is_vacuumcmd)
		return list_make1(plan);
	vacuum->rels = NIL;
	foreach(cell, named)
	{
		VacuumRelation *target = lfirst(cell);
		Oid relid = target->relation != NULL ? RangeVarGetRelid(target->relation, NoLock, true)
											 : target->oid;
		List *stores = stores_below(relid, target->relation != NULL && !target->relation->inh);

		/* PostgreSQL refuses columns without ANALYZE. */
		if (stores == NIL || !table_is_olap(relid) || (analyze == NULL && target->va_cols != NIL))
			vacuum->rels = lappend(vacuum->rels, target);
		else if (analyze != NULL)
			analyze->rels = lappend(analyze->rels, target);
		vacuum->rels = list_concat(vacuum->rels, stores);
	}

	List *plans = list_make1(with_statement(plan, vacuum));

	/* First, since VACUUM ends the statement's snapshot. */
	return analyze != NULL && analyze->rels != NIL ? lcons(with_statement(plan, analyze), plans)
												   : plans;
}
