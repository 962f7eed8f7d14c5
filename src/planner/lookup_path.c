#include "planner/lookup_path.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "bridge/settings.h"
#include "expression/comparison.h"
#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/foreign_plan.h"

static bool
is_column(const Node *node, const RelOptInfo *rel, AttrNumber number)
{
	if (IsA(node, RelabelType))
		node = (const Node *) ((const RelabelType *) node)->arg;
	return IsA(node, Var) && ((const Var *) node)->varno == (int) rel->relid &&
		   ((const Var *) node)->varattno == number;
}

static bool
is_member_column(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
				 EquivalenceMember *member, void *number)
{
	return is_column((Node *) member->em_expr, rel, *(AttrNumber *) number);
}

/* Does the clause compare the column with something that only other relations decide? */
static bool
searches_column(const RestrictInfo *info, const RelOptInfo *rel, AttrNumber number)
{
	Comparison comparison;

	return info->can_join && recognize_comparison((Node *) info->clause, &comparison) &&
		   comparison.kind != OLAP_NOT_EQUAL &&
		   (is_column(comparison.left, rel, number) || is_column(comparison.right, rel, number));
}

static List *
searching_clauses(PlannerInfo *root, RelOptInfo *rel, AttrNumber number)
{
	List *clauses = NIL;
	List *equalities = rel->has_eclass_joins
						   ? generate_implied_equalities_for_column(
								 root, rel, is_member_column, &number, rel->lateral_referencers)
						   : NIL;
	ListCell *cell;

	foreach(cell, list_concat_copy(rel->joininfo, equalities))
	{
		if (join_clause_is_movable_to(lfirst(cell), rel) &&
			searches_column(lfirst(cell), rel, number))
			clauses = lappend(clauses, lfirst(cell));
	}
	return clauses;
}

static void
add_lookup_path(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause)
{
	Relids outer =
		bms_del_member(bms_union(clause->clause_relids, rel->lateral_relids), (int) rel->relid);
	ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, outer);
	Pushdown *pushdown = pushdown_copy(pushdown_of(rel));
	Selectivity found =
		clause_selectivity(root, (Node *) clause, (int) rel->relid, JOIN_INNER, NULL);

	pushdown->rows = clamp_row_est(pushdown->rows * parameters->ppi_rows / rel->rows);
	pushdown->engine_cost =
		cost_of_lookup(pushdown->segments, rel->tuples * found, list_length(pushdown->columns));

	Path *path = make_pushed_path(root, rel, rel->reltarget, pushdown, parameters->ppi_rows);

	path->param_info = parameters;
	add_path(rel, path);
}

void
add_lookup_paths(PlannerInfo *root, RelOptInfo *rel)
{
	const Pushdown *pushdown = pushdown_of(rel);
	ListCell *cell;

	if (!olap_enable_pushdown || pushdown->step->kind != OLAP_PLAN_SCAN)
		return;
	for (int number = -1; (number = bms_next_member(pushdown->searchable, number)) >= 0;)
	{
		foreach(cell, searching_clauses(root, rel, (AttrNumber) number))
			add_lookup_path(root, rel, lfirst(cell));
	}
}

static Node *
replace_outer_columns(Node *node, PlannerInfo *root)
{
	if (node != NULL && IsA(node, Var) && bms_is_member(((Var *) node)->varno, root->curOuterRels))
		return (Node *) replace_nestloop_param_var(root, (Var *) node);
	return expression_tree_mutator(node, replace_outer_columns, root);
}

static bool
has_placeholder(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, PlaceHolderVar) || expression_tree_walker(node, has_placeholder, context));
}

bool
push_lookup_clause(PlannerInfo *root, Pushdown *pushdown, Expr *clause)
{
	if (pushdown->step->kind != OLAP_PLAN_SCAN || has_placeholder((Node *) clause, NULL))
		return false;

	List *pushed =
		divide_conditions(root, pushdown, list_make1(replace_outer_columns((Node *) clause, root)));
	PlanStep *scan = palloc(sizeof(PlanStep));

	*scan = *pushdown->step;
	scan->expressions = list_concat_copy(scan->expressions, pushed);
	pushdown->step = scan;
	return pushed != NIL;
}
