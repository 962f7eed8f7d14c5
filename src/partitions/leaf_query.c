#include "partitions/leaf_query.h"

#include "jit/jit.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"

#include "partitions/remote_form.h"
#include "partitions/shard.h"
#include "partitions/star.h"

typedef struct LeafWriter
{
	const Family *family;
	const Leaf *leaf;
	RemoteValues *remote_values; /* shared by all the leaves */
} LeafWriter;

static bool
has_shard(const Family *family)
{
	ListCell *cell;

	foreach(cell, family->leaves)
	{
		if (((Leaf *) lfirst(cell))->kind == LEAF_SHARD)
			return true;
	}
	return false;
}

const char *
leaf_query_refusal(const Family *family, const LeafQuery *query)
{
	List *conditions = list_concat(extract_actual_clauses(family->parent->baserestrictinfo, true),
								   extract_actual_clauses(family->parent->baserestrictinfo, false));
	Node *computed = (Node *) list_make3(query->target->exprs, query->having, query->limit);

	/* A subplan belongs to the query for which it was made. */
	if (contain_subplans(computed) || contain_subplans((Node *) conditions))
		return "it has a subquery that runs for each row";
	if (has_shard(family) && remote_form_may_fail_early((Node *) list_make2(computed, conditions)))
		return "a shard would need a value that its CASE may skip";
	return contain_volatile_functions(computed) ? "volatile function" : NULL;
}

/* Copies an expression without what the planner has noted on it for the parent's query. */
static Node *
copy_unplanned(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, PlaceHolderVar))
		return copy_unplanned((Node *) ((PlaceHolderVar *) node)->phexpr, context);
	node = expression_tree_mutator(node, copy_unplanned, context);
#if PG_VERSION_NUM >= 160000
	if (IsA(node, Aggref))
		((Aggref *) node)->aggpresorted = false;
	if (IsA(node, Var))
		((Var *) node)->varnullingrels = NULL;
#endif
	return node;
}

/* From the leaf's terms in the parent's query to those of its own. */
static Node *
move_to_leaf_query(const LeafWriter *writer, Node *expression)
{
	Node *copy = copy_unplanned(copyObject(expression), NULL);

	star_renumber(writer->family, writer->leaf, copy);
	return writer->leaf->kind == LEAF_SHARD ? remote_form(writer->remote_values, copy) : copy;
}

static Node *
write_for_leaf(const LeafWriter *writer, void *expression)
{
	return move_to_leaf_query(writer, family_translate(writer->family, writer->leaf->rel,
													   copy_unplanned(expression, NULL)));
}

/* The scan's conditions of one security level; the highest is that of the user's own. */
static Node *
conditions_at(const LeafWriter *writer, const RelOptInfo *rel, Index level)
{
	Index highest = writer->family->root->qual_security_level;
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		const RestrictInfo *info = lfirst(cell);

		if (Min(info->security_level, highest) == level)
			clauses = lappend(clauses, info->clause);
	}
	return move_to_leaf_query(writer, (Node *) make_ands_explicit(clauses));
}

/*
 * Returns the user's conditions on the table. It needs no privilege: its entry in the parent's
 * query, or the parent's own, stays in the plan and is checked.
 */
static Node *
add_table(const LeafWriter *writer, const RelOptInfo *rel, Query *query)
{
	const PlannerInfo *root = writer->family->root;
	RangeTblEntry *table = copyObject(planner_rt_fetch(rel->relid, root));
	RangeTblRef *reference = makeNode(RangeTblRef);

#if PG_VERSION_NUM >= 160000
	table->perminfoindex = 0;
	addRTEPermissionInfo(&query->rteperminfos, table)->checkAsUser = rel->userid;
#endif
	table->securityQuals = NIL;
	for (Index level = 0; level < root->qual_security_level; level++)
		table->securityQuals = lappend(table->securityQuals, conditions_at(writer, rel, level));
	query->rtable = lappend(query->rtable, table);
	reference->rtindex = list_length(query->rtable);
	query->jointree->fromlist = lappend(query->jointree->fromlist, reference);
	return conditions_at(writer, rel, root->qual_security_level);
}

static void
write_from_clause(const LeafWriter *writer, Query *query)
{
	List *conditions = NIL;
	ListCell *cell;

	query->jointree = makeFromExpr(NIL, NULL);
	foreach(cell, lcons(writer->leaf->rel, list_copy(writer->family->sides)))
		conditions = lappend(conditions, add_table(writer, lfirst(cell), query));
	foreach(cell, star_join_clauses(writer->family))
		conditions = lappend(conditions, write_for_leaf(writer, lfirst(cell)));
	query->jointree->quals = (Node *) make_ands_explicit(conditions);
}

static Query *
write_query(const LeafWriter *writer, const LeafQuery *model)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	write_from_clause(writer, query);
	query->targetList = (List *) write_for_leaf(writer, make_tlist_from_pathtarget(model->target));
	query->groupClause = copyObject(model->group_clauses);
	if (model->having != NIL)
		query->havingQual = write_for_leaf(writer, make_ands_explicit(model->having));
	query->sortClause = copyObject(model->sort_clauses);
	query->limitCount = write_for_leaf(writer, model->limit);
	query->limitOption = LIMIT_OPTION_COUNT;
	query->hasAggs = contain_agg_clause((Node *) list_make2(query->targetList, query->havingQual));
	query->hasTargetSRFs = expression_returns_set((Node *) query->targetList);
	return query;
}

/* Adds the query to the parent's range table, and returns its relation with all its columns. */
static RelOptInfo *
add_subquery(PlannerInfo *root, Query *query)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	int index = list_length(root->parse->rtable) + 1;
	List *names = NIL;
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		names = lappend(names, makeString(psprintf("column%d", foreach_current_index(cell) + 1)));
		columns = lappend(columns, makeVarFromTargetEntry(index, lfirst(cell)));
	}
	entry->rtekind = RTE_SUBQUERY;
	entry->subquery = query;
	entry->eref = makeAlias("partition", names);
	root->parse->rtable = lappend(root->parse->rtable, entry);
	root->simple_rte_array[index] = entry;

	RelOptInfo *rel = build_simple_rel(root, index, NULL);

	rel->reltarget->exprs = columns;
	return rel;
}

static Path *
plan_leaf(const LeafWriter *writer, const LeafQuery *model)
{
	PlannerInfo *root = writer->family->root;
	Query *query = write_query(writer, model);
	RelOptInfo *rel = add_subquery(root, query);

#if PG_VERSION_NUM >= 170000
	rel->subroot = subquery_planner(root->glob, query, root, false, 0, NULL);
#else
	rel->subroot = subquery_planner(root->glob, query, root, false, 0);
#endif

	Path *best = fetch_upper_rel(rel->subroot, UPPERREL_FINAL, NULL)->cheapest_total_path;

	if (writer->leaf->kind == LEAF_SHARD)
		shard_run_concurrently(best, planner_rt_fetch(writer->leaf->rel->relid, root)->relid);
	rel->rows = rel->tuples = best->rows;
	rel->reltarget->width = best->pathtarget->width;
#if PG_VERSION_NUM >= 160000
	Path *scan = (Path *) create_subqueryscan_path(root, rel, best, true, NIL, NULL);
#else
	Path *scan = (Path *) create_subqueryscan_path(root, rel, best, NIL, NULL);
#endif

	/* This makes no plan node. Run-time pruning knows a partition by its path's relation. */
	return (Path *) create_projection_path(root, writer->leaf->rel, scan, rel->reltarget);
}

/* Compiling the plan cannot speed up the engine or a shard, so their work must not trigger that. */
static void
keep_below_jit(Path *append, Cost elsewhere)
{
	if (!jit_enabled || jit_above_cost <= 0)
		return;
	append->total_cost -= Max(elsewhere - jit_above_cost / 4, 0);
	append->startup_cost = Min(append->startup_cost, append->total_cost);
}

Path *
leaf_query_plan(const Family *family, List *leaves, const LeafQuery *query)
{
	LeafWriter writer = {.family = family, .remote_values = remote_values_create(family->root)};
	List *paths = NIL;
	Cost elsewhere = 0;
	ListCell *cell;

	expand_planner_arrays(family->root, list_length(leaves));
	foreach(cell, leaves)
	{
		CHECK_FOR_INTERRUPTS();
		writer.leaf = lfirst(cell);
		paths = lappend(paths, plan_leaf(&writer, query));
		if (writer.leaf->kind == LEAF_OLAP || writer.leaf->kind == LEAF_SHARD)
			elsewhere += ((Path *) llast(paths))->total_cost;
	}

	/* A lone leaf may owe a row even when it has none, as for count(*), so it is never pruned. */
	RelOptInfo *rel = list_length(leaves) > 1
						  ? family->parent
						  : fetch_upper_rel(family->root, UPPERREL_PARTIAL_GROUP_AGG, NULL);
	Path *append =
		(Path *) create_append_path(family->root, rel, paths, NIL, NIL, NULL, 0, false, -1);

	append->pathtarget = query->target;
	append->parallel_safe = false;
	keep_below_jit(append, elsewhere);
	return append;
}
