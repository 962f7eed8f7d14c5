#include "planner/join.h"

#include "foreign/fdwapi.h"
#include "nodes/makefuncs.h"
#include "optimizer/geqo.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/foreign_plan.h"
#include "planner/join_step.h"
#include "planner/source.h"
#include "planner/unnest.h"

static set_join_pathlist_hook_type previous_join_hook;
static join_search_hook_type previous_search_hook;

/* FROM t, unnest(t.tags) */
static const char *
push_function_join(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request)
{
	const RelOptInfo *side = request->side;
	const RangeTblEntry *entry =
		side->rtekind == RTE_FUNCTION ? planner_rt_fetch(side->relid, root) : NULL;
	FuncExpr *call = entry != NULL && !entry->funcordinality && list_length(entry->functions) == 1
						 ? (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr
						 : NULL;

	if (request->kind != OLAP_JOIN_INNER || call == NULL || !IsA(call, FuncExpr) ||
		!call->funcretset || type_is_rowtype(call->funcresulttype))
		return "its other side is lateral";

	Var *element = makeVar((int) side->relid, 1, call->funcresulttype, -1, call->funccollid, 0);
	const char *refusal = push_unnest(pushdown, call, (Expr *) element);

	if (refusal == NULL)
		push_filter(root, pushdown, list_concat_copy(side->baserestrictinfo, request->clauses));
	return refusal;
}

/* What rules out the join, whatever its expressions are. */
static const char *
query_refusal(const PlannerInfo *root, const JoinRequest *request)
{
	if (!query_only_reads(root))
		return "the statement locks or changes its rows";
	if (request->result->reloptkind != RELOPT_JOINREL)
		return "it is a join of partitions";
	if (!bms_is_empty(request->result->lateral_relids) ||
		!bms_is_empty(request->input->lateral_relids))
		return "it is lateral";
	return NULL;
}

/* From version 16, a column's spelling above an outer join says that the join may null it. */
static void
respell_columns(Pushdown *pushdown, List *expressions)
{
	ListCell *cell;

	pushdown->columns = list_copy(pushdown->columns);
	foreach(cell, expressions)
	{
		int position = pushdown_find_column(pushdown, lfirst(cell));

		if (position >= 0)
			lfirst(list_nth_cell(pushdown->columns, position)) = lfirst(cell);
		else if (IsA(lfirst(cell), PlaceHolderVar))
			respell_columns(pushdown,
							pull_var_clause((Node *) lfirst_node(PlaceHolderVar, cell)->phexpr,
											PVC_INCLUDE_PLACEHOLDERS));
	}
}

static const char *
push_request(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request)
{
	const char *refusal =
		pushdown->blocker != NULL ? pushdown->blocker : query_refusal(root, request);
	List *inputs;

	if (refusal != NULL)
		return refusal;
	refusal = bms_is_empty(request->side->lateral_relids)
				  ? push_join_step(root, pushdown, request)
				  : push_function_join(root, pushdown, request);
	if (refusal != NULL)
		return refusal;
	respell_columns(pushdown, request->result->reltarget->exprs);
	pushdown->rows = request->result->rows;
	return pushdown_find_inputs(
		pushdown, list_concat_copy(request->result->reltarget->exprs, pushdown->local_quals),
		&inputs);
}

/* One that later stages can extend beats one that they cannot. */
static bool
is_better(const Pushdown *candidate, const Pushdown *best)
{
	if (best == NULL || (candidate->blocker == NULL) != (best->blocker == NULL))
		return best == NULL || candidate->blocker == NULL;
	return cost_of_yielding(candidate) < cost_of_yielding(best);
}

static void
consider(PlannerInfo *root, JoinRequest request)
{
	const Pushdown *input = pushdown_of_input(root, request.input);
	RelOptInfo *result = request.result;

	if (input == NULL)
		return;

	Pushdown *pushdown = pushdown_copy(input);

	/* If the join stays in PostgreSQL after all, the input's own scan says why. */
	pushdown->refusals = palloc(sizeof(List *));
	*pushdown->refusals = list_copy(*input->refusals);

	const char *refusal = push_request(root, pushdown, &request);

	if (refusal != NULL)
		pushdown_refuse_join(input, refusal);
	if (refusal != NULL || !is_better(pushdown, pushdown_of(result)))
		return;
	pushdown_attach(pushdown, result);
	add_path(result, make_pushed_path(root, result, result->reltarget, pushdown, result->rows));
}

static JoinRequest
with_kind(JoinRequest request, OlapJoinKind kind)
{
	request.kind = kind;
	return request;
}

/* Only these two kinds are offered by every version, and only with the kept rows outside. */
static void
consider_both_ways(PlannerInfo *root, JoinRequest request, OlapJoinKind kind, OlapJoinKind reversed)
{
	RelOptInfo *outer = request.input;

	consider(root, with_kind(request, kind));
	request.input = request.side;
	request.side = outer;
	request.side_path = outer->cheapest_total_path;
	consider(root, with_kind(request, reversed));
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *result, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	JoinRequest request = {
		.result = result,
		.input = outer,
		.side = inner,
		.side_path = inner->cheapest_total_path,
		.clauses = extra->restrictlist,
	};

	if (previous_join_hook != NULL)
		previous_join_hook(root, result, outer, inner, type, extra);
	switch (type)
	{
		case JOIN_INNER:
			consider(root, with_kind(request, OLAP_JOIN_INNER));
			break;
		case JOIN_UNIQUE_INNER:
			request.side_path =
				(Path *) create_unique_path(root, inner, request.side_path, extra->sjinfo);
			/* A lateral side would be expanded in the engine, with its repeated elements. */
			if (bms_is_empty(inner->lateral_relids))
				consider(root, with_kind(request, OLAP_JOIN_INNER));
			break;
		case JOIN_LEFT:
			consider(root, with_kind(request, OLAP_JOIN_LEFT));
			break;
		case JOIN_RIGHT:
			consider(root, with_kind(request, OLAP_JOIN_RIGHT));
			break;
		case JOIN_FULL:
			/* One that PostgreSQL cannot run is an error on any table. */
			if (result->pathlist != NIL)
				consider(root, with_kind(request, OLAP_JOIN_FULL));
			break;
		case JOIN_SEMI:
			consider_both_ways(root, request, OLAP_JOIN_SEMI, OLAP_JOIN_RIGHT_SEMI);
			break;
		case JOIN_ANTI:
			consider_both_ways(root, request, OLAP_JOIN_ANTI, OLAP_JOIN_RIGHT_ANTI);
			break;
		default:
			break;
	}
}

static bool
others_push_joins(const PlannerInfo *root)
{
	for (int index = 1; index < root->simple_rel_array_size; index++)
	{
		const RelOptInfo *rel = root->simple_rel_array[index];

		if (rel != NULL && rel->fdwroutine != NULL && rel->fdwroutine->GetForeignJoinPaths != NULL)
			return true;
	}
	return previous_join_hook != NULL || set_join_pathlist_hook != add_join_paths;
}

/*
 * Before version 17, PostgreSQL offers no join that has a one-time condition, such as $1 > 0,
 * because a pushed path would lose it. Ours keep it, so the search is told that there are none.
 */
static RelOptInfo *
search_joins(PlannerInfo *root, int levels, List *rels)
{
	bool has_one_time_conditions = root->hasPseudoConstantQuals;
	RelOptInfo *result;

	root->hasPseudoConstantQuals = has_one_time_conditions && others_push_joins(root);
	if (previous_search_hook != NULL)
		result = previous_search_hook(root, levels, rels);
	else if (enable_geqo && levels >= geqo_threshold)
		result = geqo(root, levels, rels);
	else
		result = standard_join_search(root, levels, rels);
	root->hasPseudoConstantQuals |= has_one_time_conditions;
	return result;
}

void
join_install_hook(void)
{
	previous_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_join_paths;
	previous_search_hook = join_search_hook;
	join_search_hook = search_joins;
}
