#include "planner/foreign_plan.h"

#include "access/sysattr.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"

#include "executor/sides.h"
#include "planner/cost.h"
#include "planner/lookup_path.h"

static Plan *
plan_sides(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list, List *clauses,
		   List *sides)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->custom_plans = sides;
	scan->methods = &sides_scan_methods;
	return &scan->scan.plan;
}

/* It belongs to no relation of the query, and has no columns: its rows are its children's. */
static Path *
make_sides_path(List *sides)
{
	static const CustomPathMethods methods = {"Join Sides", plan_sides};
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;
	ListCell *cell;

	path->pathtype = T_CustomScan;
	path->parent = makeNode(RelOptInfo);
	path->parent->reloptkind = RELOPT_UPPER_REL;
	path->pathtarget = create_empty_pathtarget();
	custom->custom_paths = sides;
	custom->methods = &methods;
	foreach(cell, sides)
	{
		path->rows += ((Path *) lfirst(cell))->rows;
		path->total_cost += ((Path *) lfirst(cell))->total_cost;
#if PG_VERSION_NUM >= 180000
		path->disabled_nodes += ((Path *) lfirst(cell))->disabled_nodes;
#endif
	}
	return path;
}

Path *
make_pushed_path(PlannerInfo *root, RelOptInfo *rel, PathTarget *target, Pushdown *pushdown,
				 double rows)
{
	/* Built by hand: the constructors' arguments differ with the version and the kind of `rel`. */
	ForeignPath *foreign = makeNode(ForeignPath);
	Path *path = &foreign->path;

	path->pathtype = T_ForeignScan;
	path->parent = rel;
	path->pathtarget = target;
	path->rows = rows;
	foreign->fdw_outerpath = pushdown->sides != NIL ? make_sides_path(pushdown->sides) : NULL;
	foreign->fdw_private = list_make1(pushdown);
	cost_pushed_path(root, path, pushdown);
#if PG_VERSION_NUM >= 180000
	path->disabled_nodes =
		foreign->fdw_outerpath != NULL ? foreign->fdw_outerpath->disabled_nodes : 0;
#endif
	return path;
}

static bool
collect_parameters(Node *node, List **parameters)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		*parameters = lappend(*parameters, node);
	return expression_tree_walker(node, collect_parameters, parameters);
}

/*
 * The rest of the planner cannot see into fdw_private. So this records the functions on which the
 * plan depends, and returns the parameters and subplans for fdw_exprs, so that a change of a
 * parameter forces a rescan.
 */
static List *
expose_expressions(PlannerInfo *root, const PlanStep *step)
{
	List *parameters = NIL;

	for (; step != NULL; step = step->input)
	{
		extract_query_dependencies_walker(step_expressions(step), root);
		collect_parameters(step_expressions(step), &parameters);
		if (step->join.subplan != NULL)
			parameters = lappend(parameters, step->join.subplan);
	}
	return parameters;
}

/* True if the query, or one around it, has row security or reads a security barrier view. */
static bool
hides_rows(const PlannerInfo *root)
{
	ListCell *cell;

	if (root == NULL)
		return false;
	foreach(cell, root->parse->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->security_barrier)
			return true;
	}
	return root->qual_security_level > 0 || hides_rows(root->parent_root);
}

static bool
may_read_hidden_rows(const PlannerInfo *root, const Pushdown *pushdown)
{
	bool found = hides_rows(root);
	ListCell *cell;

	foreach(cell, pushdown->subqueries)
		found |= hides_rows(lfirst_node(PlannerInfo, cell));
	return found;
}

static ForeignScan *
finish_plan(PlannerInfo *root, const Pushdown *pushdown, List *slot_attributes, ForeignScan *scan)
{
	PushedPlan plan = {
		.root = pushdown->step,
		.slot_attributes = slot_attributes,
		.refusals = *pushdown->refusals,
		.may_read_hidden_rows = may_read_hidden_rows(root, pushdown),
	};

	scan->fdw_exprs = expose_expressions(root, plan.root);
	scan->fdw_private = pushed_plan_encode(&plan);
	return scan;
}

/* The columns of a table's scan that anything outside the engine reads. */
static List *
columns_read_above(const Pushdown *pushdown, Index relid, List *readers)
{
	Bitmapset *read = NULL;
	List *columns = NIL;
	ListCell *cell;

	pull_varattnos((Node *) readers, relid, &read);
	if (bms_is_member(-FirstLowInvalidHeapAttributeNumber, read))
		return pushdown->columns;
	foreach(cell, pushdown->columns)
	{
		Var *column = lfirst(cell);

		if (bms_is_member(column->varattno - FirstLowInvalidHeapAttributeNumber, read))
			columns = lappend(columns, column);
	}
	return columns;
}

static bool
reads_ctid(Index relid, List *readers)
{
	Bitmapset *read = NULL;

	pull_varattnos((Node *) readers, relid, &read);
	return bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber, read);
}

/* Makes a projection of a scan yield the rows' numbers too, which follow the scan's attributes. */
static void
project_row_numbers(PlanStep *projection)
{
	Expr *model = (Expr *) makeNullConst(INT8OID, -1, InvalidOid);

	projection->expressions =
		lappend(projection->expressions,
				make_input_column(list_length(projection->input->attributes), model));
}

/* Explains, for a table or a join that is not all of the FROM clause, the stages that never reach
 * it. */
static void
refuse_stages_above(PlannerInfo *root, const RelOptInfo *rel, const Pushdown *pushdown)
{
	const Query *query = root->parse;
	bool joined = IS_SIMPLE_REL(rel) ? bms_membership(root->all_baserels) == BMS_MULTIPLE
									 : !bms_is_subset(root->all_baserels, rel->relids);
	const char *join_refusal = rel->reloptkind == RELOPT_OTHER_MEMBER_REL
								   ? "it spans several tables"
								   : pushdown_of(pushdown->table)->join_refusal;

	if (!joined && rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return;

	const char *reason = joined ? "it follows a join" : "it spans several tables";

	if (joined)
		pushdown_refuse(pushdown, "join",
						join_refusal != NULL ? join_refusal : "another plan costs less");
	if (query->hasAggs || query->groupClause != NIL || query->distinctClause != NIL)
		pushdown_refuse(pushdown, "aggregate", reason);
	if (query->sortClause != NIL)
		pushdown_refuse(pushdown, "sort", reason);
	if (query->limitCount != NULL || query->limitOffset != NULL)
		pushdown_refuse(pushdown, "limit", reason);
}

/* A scan whose slot is a row of the table, with NULL in the columns that nobody reads. */
static ForeignScan *
plan_table_scan(PlannerInfo *root, RelOptInfo *rel, Pushdown *pushdown, List *target_list,
				List *scan_clauses)
{
	List *local = NIL;
	List *recheck = NIL;
	List *slot_attributes = NIL;
	ListCell *cell;

	foreach(cell, scan_clauses)
	{
		RestrictInfo *info = lfirst_node(RestrictInfo, cell);

		if (info->pseudoconstant) /* tested by a gating node */
			continue;
		if (list_member_ptr(rel->baserestrictinfo, info)
				? list_member_ptr(pushdown->local_quals, info->clause)
				: !push_lookup_clause(root, pushdown, info->clause))
			local = lappend(local, info->clause);
		else if (root->rowMarks != NIL) /* otherwise EvalPlanQual never hands this scan a row */
			recheck = lappend(recheck, info->clause);
	}
	refuse_stages_above(root, rel, pushdown);

	List *readers = list_make2(rel->reltarget->exprs, local);

	pushdown_project(pushdown, columns_read_above(pushdown, rel->relid, readers));
	foreach(cell, pushdown->columns)
		slot_attributes = lappend_int(slot_attributes, lfirst_node(Var, cell)->varattno);
	if (reads_ctid(rel->relid, readers))
	{
		project_row_numbers(pushdown->step);
		slot_attributes = lappend_int(slot_attributes, SelfItemPointerAttributeNumber);
	}
	return finish_plan(
		root, pushdown, slot_attributes,
		make_foreignscan(target_list, local, rel->relid, NIL, NIL, NIL, recheck, NULL));
}

/*
 * A subquery that has no scan node would be left out of the final range table, and with it the
 * locks and the permission checks of its tables. setrefs.c does include one that is known empty.
 */
static void
keep_range_tables(List *subqueries)
{
	ListCell *cell;

	foreach(cell, subqueries)
		mark_dummy_rel(fetch_upper_rel(lfirst(cell), UPPERREL_FINAL, NULL));
}

/* setrefs.c wants a column spelled as the slot has it, with the same marks of outer joins. */
static Node *
respell_as_columns(Node *node, Pushdown *pushdown)
{
	int position = node != NULL ? pushdown_find_column(pushdown, node) : -1;

	return position >= 0 ? copyObject((Node *) list_nth(pushdown->columns, position))
						 : expression_tree_mutator(node, respell_as_columns, pushdown);
}

/* A scan whose slot has the columns from which PostgreSQL computes the path's target. */
static ForeignScan *
plan_upper_scan(PlannerInfo *root, const Path *path, Pushdown *pushdown, List *target_list,
				Plan *outer_plan)
{
	List *inputs;
	List *slot_attributes = NIL;
	const char *refusal = pushdown_find_inputs(
		pushdown, list_concat_copy(path->pathtarget->exprs, pushdown->local_quals), &inputs);

	if (refusal != NULL)
		elog(ERROR, "cannot compute the target of a pushed path: %s", refusal);

	/* A limit stays at the root. */
	PlanStep *limit = pushdown->step->kind == OLAP_PLAN_LIMIT ? pushdown->step : NULL;

	if (limit != NULL)
		pushdown->step = limit->input;
	pushdown_project(pushdown, inputs);
	if (limit != NULL)
		pushdown_add_step(pushdown, OLAP_PLAN_LIMIT, limit->expressions, 0);

	for (int number = 1; number <= list_length(inputs); number++)
		slot_attributes = lappend_int(slot_attributes, number);
	keep_range_tables(pushdown->subqueries);

	List *local = (List *) respell_as_columns((Node *) pushdown->local_quals, pushdown);

	return finish_plan(root, pushdown, slot_attributes,
					   make_foreignscan(target_list, local, 0, NIL, NIL,
										add_to_flat_tlist(NIL, inputs), NIL, outer_plan));
}

ForeignScan *
make_foreign_plan(PlannerInfo *root, RelOptInfo *rel, Oid relation, ForeignPath *path,
				  List *target_list, List *scan_clauses, Plan *outer_plan)
{
	Pushdown *pushdown = pushdown_copy(linitial(path->fdw_private));

	if (IS_SIMPLE_REL(rel))
		return plan_table_scan(root, rel, pushdown, target_list, scan_clauses);
	if (IS_JOIN_REL(rel))
		refuse_stages_above(root, rel, pushdown);
	return plan_upper_scan(root, &path->path, pushdown, target_list, outer_plan);
}
