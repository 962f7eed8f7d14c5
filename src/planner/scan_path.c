#include "planner/scan_path.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/settings.h"
#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/foreign_plan.h"
#include "planner/lookup_path.h"
#include "planner/membership.h"
#include "store/segment_list.h"

/* As with a heap table, a plan that is cached while a new table is empty must suit a full one. */
#define ROWS_OF_A_NEW_TABLE 1000

/* Starts a Pushdown with a scan of the columns that the query names. */
static Pushdown *
scan_named_columns(const RelOptInfo *rel, Relation table)
{
	Pushdown *pushdown = palloc0(sizeof(Pushdown));
	Bitmapset *named = NULL;
	ListCell *cell;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &named);
	foreach(cell, rel->baserestrictinfo)
		pull_varattnos((Node *) lfirst_node(RestrictInfo, cell)->clause, rel->relid, &named);

	bool whole_row = bms_is_member(-FirstLowInvalidHeapAttributeNumber, named);

	pushdown->table = rel;
	pushdown->refusals = palloc0(sizeof(List *));
	pushdown->step = make_step(OLAP_PLAN_SCAN, NULL, NIL);
	pushdown->step->relation = RelationGetRelid(table);
	for (int number = 1; number <= RelationGetNumberOfAttributes(table); number++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table), number - 1);

		if (attribute->attisdropped ||
			!(whole_row || bms_is_member(number - FirstLowInvalidHeapAttributeNumber, named)))
			continue;
		pushdown->step->attributes = lappend_int(pushdown->step->attributes, number);
		pushdown->columns = lappend(
			pushdown->columns, makeVar((int) rel->relid, attribute->attnum, attribute->atttypid,
									   attribute->atttypmod, attribute->attcollation, 0));
	}
	return pushdown;
}

/* The segment list's count is always fresh, and stays cached for the execution. */
static double
count_rows(const RelOptInfo *rel, Relation table, int *segments)
{
	double rows = rel->tuples;

	if (ActiveSnapshotSet())
	{
		const SegmentList *list = segment_list_read(table_describe(table), GetActiveSnapshot());

		rows = (double) list->row_count;
		*segments = list->count;
	}
	return rows <= 0 && rel->tuples < 0 ? ROWS_OF_A_NEW_TABLE : rows;
}

/* The rows that leave the engine, before PostgreSQL tests its share of the conditions. */
static double
estimate_fetched_rows(PlannerInfo *root, const RelOptInfo *rel, const Pushdown *pushdown)
{
	if (pushdown->local_quals == NIL)
		return rel->rows;

	Selectivity local = clauselist_selectivity(root, pushdown->local_quals, 0, JOIN_INNER, NULL);

	return local * rel->tuples > rel->rows ? rel->rows / local : Max(rel->tuples, rel->rows);
}

static Bitmapset *
searchable_columns(const Table *table)
{
	const OlapTable *engine = &table->engine;
	Bitmapset *columns = NULL;

	for (int i = 0; i < engine->column_count; i++)
	{
		if ((engine->columns[i].indexes & OLAP_VALUE_INDEXES) != 0 || i == engine->time_column ||
			(engine->sort_by_count > 0 && i == engine->sort_by[0]))
			columns = bms_add_member(columns, table->columns[i].attnum);
	}
	return columns;
}

static bool
needs_row_identity(const RelOptInfo *rel)
{
	Bitmapset *needed = NULL;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &needed);
	return bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber,
						 needed);
}

void
size_scan(PlannerInfo *root, RelOptInfo *rel, Oid relation)
{
	Relation table = table_open(relation, NoLock);
	Pushdown *pushdown = scan_named_columns(rel, table);

	rel->tuples = count_rows(rel, table, &pushdown->segments);
	if (bms_membership(root->all_baserels) != BMS_SINGLETON || root->parent_root != NULL)
		pushdown->searchable = searchable_columns(table_describe(table));
	table_close(table, NoLock);
	set_baserel_size_estimates(root, rel);

	List *filters = divide_conditions(root, pushdown, rel->baserestrictinfo);

	pushdown->step->expressions = filters;
	pushdown->rows = estimate_fetched_rows(root, rel, pushdown);
	pushdown->engine_cost = cost_in_engine(rel->tuples, list_length(filters)) +
							cost_in_engine(pushdown->rows, list_length(pushdown->columns));
	if (!olap_enable_pushdown)
		pushdown->blocker = "olap.enable_pushdown is off";
	else if (!needs_row_identity(rel))
		push_memberships(root, pushdown);
	if (pushdown->local_quals == NIL)
		pushdown->rows = rel->rows;
	rel->fdw_private = pushdown;
}

void
add_scan_path(PlannerInfo *root, RelOptInfo *rel, Oid relation)
{
	Pushdown *pushdown = pushdown_of(rel);
	Path *path = make_pushed_path(root, rel, rel->reltarget, pushdown, rel->rows);

	path->param_info = get_baserel_parampathinfo(root, rel, rel->lateral_relids);
	add_path(rel, path);
	add_lookup_paths(root, rel);
}
