#include "partitions/star.h"

#include "catalog/pg_class_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

static List *
add_clauses(List *clauses, List *infos)
{
	ListCell *cell;

	foreach(cell, infos)
		clauses = list_append_unique_ptr(clauses, lfirst_node(RestrictInfo, cell)->clause);
	return clauses;
}

List *
star_join_clauses(const Family *family)
{
	List *clauses = NIL;
	ListCell *cell;
	ListCell *source;

	if (family->sides == NIL)
		return NIL;
	foreach(cell, lcons(family->parent, list_copy(family->sides)))
		clauses = add_clauses(clauses, ((RelOptInfo *) lfirst(cell))->joininfo);
	/* What the other equalities imply for one table is among that table's conditions. */
	foreach(cell, family->root->eq_classes)
	{
		foreach(source, ((EquivalenceClass *) lfirst(cell))->ec_sources)
		{
			if (bms_membership(lfirst_node(RestrictInfo, source)->clause_relids) == BMS_MULTIPLE)
				clauses = add_clauses(clauses, list_make1(lfirst(source)));
		}
	}
	return clauses;
}

/* True if each leaf would find the same rows in the sides, and can be planned with them. */
static bool
can_repeat_sides(const Family *family)
{
	List *clauses = star_join_clauses(family);
	ListCell *cell;

	foreach(cell, family->sides)
	{
		const RelOptInfo *side = lfirst(cell);
		const RangeTblEntry *entry = planner_rt_fetch(side->relid, family->root);

		if (entry->rtekind != RTE_RELATION || entry->inh || entry->tablesample != NULL ||
			entry->relkind == RELKIND_FOREIGN_TABLE)
			return false;
		clauses = add_clauses(clauses, side->baserestrictinfo);
	}
	foreach(cell, family->leaves)
	{
		if (((Leaf *) lfirst(cell))->kind != LEAF_OLAP &&
			((Leaf *) lfirst(cell))->kind != LEAF_HEAP)
			return false;
	}
	return !contain_subplans((Node *) clauses) && !contain_volatile_functions((Node *) clauses);
}

const Family *
star_find(PlannerInfo *root, const RelOptInfo *join)
{
	const Query *query = root->parse;
	const Family *found = NULL;
	List *sides = NIL;

	if (root->join_info_list != NIL || root->placeholder_list != NIL || root->hasLateralRTEs ||
		IS_DUMMY_REL(unconstify(RelOptInfo *, join)) ||
		reads_ungrouped_column((Node *) list_make2(root->processed_tlist, query->havingQual),
							   get_sortgrouplist_exprs(query->groupClause, root->processed_tlist)))
		return NULL;
	for (int index = -1; (index = bms_next_member(root->all_baserels, index)) >= 0;)
	{
		RelOptInfo *rel = find_base_rel(root, index);

		if (found != NULL || (found = family_find(root, rel)) == NULL)
			sides = lappend(sides, rel);
	}
	if (found == NULL)
		return NULL;

	Family *family = palloc(sizeof(Family));

	*family = *found;
	family->sides = sides;
	return can_repeat_sides(family) ? family : NULL;
}

static bool
renumber_columns(Node *node, List *tables)
{
	ListCell *cell;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_walker(node, renumber_columns, tables);

	Var *column = (Var *) node;

	foreach(cell, tables)
	{
		if ((int) ((RelOptInfo *) lfirst(cell))->relid != column->varno)
			continue;
		column->varno = foreach_current_index(cell) + 1;
		column->varnosyn = (Index) column->varno;
		column->varattnosyn = column->varattno;
		break;
	}
	return false;
}

void
star_renumber(const Family *family, const Leaf *leaf, Node *expression)
{
	renumber_columns(expression, lcons(leaf->rel, list_copy(family->sides)));
}
