#include "partitions/family.h"

#include "access/stratnum.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"
#include "utils/lsyscache.h"

#include "partitions/shard.h"
#include "planner/pushdown.h"

static bool
is_parent(const PlannerInfo *root, const RelOptInfo *rel)
{
	return root->simple_rte_array[rel->relid]->inh;
}

static List *
live_children(PlannerInfo *root, const RelOptInfo *parent)
{
	List *children = NIL;
	ListCell *cell;

	foreach(cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);
		RelOptInfo *child = root->simple_rel_array[link->child_relid];

		if (link->parent_relid == parent->relid && !IS_DUMMY_REL(child))
			children = lappend(children, child);
	}
	return children;
}

static LeafKind
leaf_kind(const RelOptInfo *rel)
{
	if (rel->fdwroutine == NULL)
		return LEAF_HEAP;
	if (pushdown_of(rel) != NULL)
		return LEAF_OLAP;
	return is_shard_server(rel->serverid) ? LEAF_SHARD : LEAF_FOREIGN;
}

static List *
collect_leaves(PlannerInfo *root, RelOptInfo *rel, List *leaves)
{
	ListCell *cell;

	if (!is_parent(root, rel))
	{
		Leaf *leaf = palloc(sizeof(Leaf));

		*leaf = (Leaf){.rel = rel, .kind = leaf_kind(rel)};
		return lappend(leaves, leaf);
	}
	foreach(cell, live_children(root, rel))
		leaves = collect_leaves(root, lfirst(cell), leaves);
	return leaves;
}

const Family *
family_find(PlannerInfo *root, RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_BASEREL || rel->rtekind != RTE_RELATION ||
		!is_parent(root, rel) || IS_DUMMY_REL(rel) ||
		planner_rt_fetch(rel->relid, root)->tablesample != NULL)
		return NULL;

	Family *family = palloc(sizeof(Family));
	ListCell *cell;

	*family = (Family){.root = root, .parent = rel, .leaves = collect_leaves(root, rel, NIL)};
	foreach(cell, family->leaves)
	{
		const Leaf *leaf = lfirst(cell);

		if (leaf->kind == LEAF_OLAP || leaf->kind == LEAF_SHARD)
			return family;
	}
	return NULL;
}

Node *
family_translate(const Family *family, const RelOptInfo *descendant, Node *expression)
{
	if (descendant == family->parent)
		return expression;

	AppendRelInfo *link = family->root->append_rel_array[descendant->relid];
	const RelOptInfo *above = find_base_rel(family->root, (int) link->parent_relid);

	return adjust_appendrel_attrs(family->root, family_translate(family, above, expression), 1,
								  &link);
}

/* Does the clause compare the values of a partition key's column as the partitioning does? */
static bool
matches_partition_key(const Family *family, const RelOptInfo *rel, int column,
					  SortGroupClause *clause, Oid comparison)
{
	Node *key = family_translate(family, rel,
								 get_sortgroupclause_expr(clause, family->root->processed_tlist));

	if (exprCollation(key) != rel->part_scheme->partcollation[column] ||
		!op_in_opfamily(comparison, rel->part_scheme->partopfamily[column]))
		return false;
	while (IsA(key, RelabelType))
		key = (Node *) ((RelabelType *) key)->arg;
	return list_member(rel->partexprs[column], key);
}

static bool
covers_partition_key(const Family *family, const RelOptInfo *rel, List *clauses)
{
	if (rel->part_scheme == NULL)
		return false;
	for (int column = 0; column < rel->part_scheme->partnatts; column++)
	{
		bool covered = false;
		ListCell *cell;

		foreach(cell, clauses)
		{
			SortGroupClause *clause = lfirst(cell);

			covered |= matches_partition_key(family, rel, column, clause, clause->eqop);
		}
		if (!covered)
			return false;
	}
	return true;
}

static bool
keeps_groups_whole(const Family *family, const RelOptInfo *rel, List *clauses)
{
	if (!is_parent(family->root, rel))
		return true;

	List *children = live_children(family->root, rel);
	ListCell *cell;

	foreach(cell, children)
	{
		if (!keeps_groups_whole(family, lfirst(cell), clauses))
			return false;
	}
	return list_length(children) == 1 || covers_partition_key(family, rel, clauses);
}

bool
family_keeps_groups_whole(const Family *family, List *clauses)
{
	return keeps_groups_whole(family, family->parent, clauses);
}

/* With one key column, no default partition and no list, partitions share no value and no NULL. */
static bool
has_ranges_of(const Family *family, SortGroupClause *order)
{
	const RelOptInfo *parent = family->parent;

	return parent->part_scheme != NULL && parent->part_scheme->partnatts == 1 &&
		   parent->part_scheme->strategy == PARTITION_STRATEGY_RANGE &&
		   partitions_are_ordered(parent->boundinfo, parent->live_parts) &&
		   matches_partition_key(family, parent, 0, order, order->sortop);
}

List *
family_leaves_in_order(const Family *family, SortGroupClause *order)
{
	List *leaves = NIL;
	ListCell *cell;

	if (list_length(family->leaves) == 1)
		return family->leaves;
	if (!has_ranges_of(family, order) ||
		list_length(live_children(family->root, family->parent)) != list_length(family->leaves))
		return NIL;

	Oid operators = family->parent->part_scheme->partopfamily[0];
	bool descending = get_op_opfamily_strategy(order->sortop, operators) == BTGreaterStrategyNumber;

	foreach(cell, family->leaves)
	{
		Leaf *leaf = lfirst(cell);

		/* Remote tables are read at the same time, so their rows would mix. */
		if (leaf->kind == LEAF_SHARD || leaf->kind == LEAF_FOREIGN)
			return NIL;
		leaves = descending ? lcons(leaf, leaves) : lappend(leaves, leaf);
	}
	return leaves;
}

void
family_refuse(const Family *family, const char *what, const char *reason)
{
	ListCell *cell;

	foreach(cell, family->leaves)
	{
		const Leaf *leaf = lfirst(cell);

		if (leaf->kind == LEAF_OLAP)
			pushdown_refuse(pushdown_of(leaf->rel), what, reason);
	}
}

bool
reads_ungrouped_column(Node *node, List *keys)
{
	if (node == NULL || IsA(node, Aggref) || IsA(node, GroupingFunc) || list_member(keys, node))
		return false;
	return IsA(node, Var) || expression_tree_walker(node, reads_ungrouped_column, keys);
}
