#include "executor/canonical_keys.h"

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "expression/canonical.h"
#include "expression/collation.h"
#include "expression/nodes.h"

static void *
copy_with_room(const void *items, int count, int extra, size_t size)
{
	return memcpy(palloc((count + extra) * size), items, count * size);
}

const OlapExpr *
groupable_value(OlapTranslator *translator, const OlapExpr *value, const Expr *source)
{
	const Node *node = (const Node *) source;

	if (olap_equality_is_supported(exprType(node), exprTypmod(node), exprCollation(node)))
		return value;
	return olap_translate_canonical(translator, value, exprType(node));
}

static Expr *
make_typed_column(int position, Oid type)
{
	return (Expr *) make_input_column(position, (Expr *) makeNullConst(type, -1, InvalidOid));
}

static const OlapPlan *
project(OlapTranslator *translator, const OlapPlan *input, List *columns)
{
	OlapPlan *plan = palloc(sizeof(OlapPlan));

	*plan = (OlapPlan){
		.kind = OLAP_PLAN_PROJECT,
		.input = input,
		.expressions = olap_translate_list(translator, columns),
	};
	return plan;
}

/* A group shows one of its real values, which a further aggregate keeps: the greatest in bytes. */
const OlapPlan *
group_by_canonical_keys(OlapTranslator *translator, OlapPlan *group, const PlanStep *step)
{
	OlapGrouping *grouping = &group->grouping;
	int key_count = grouping->keys.count;
	const OlapExpr **keys = copy_with_room(grouping->keys.items, key_count, 0, sizeof(OlapExpr *));
	OlapAggregate *aggregates = copy_with_room(grouping->aggregates, grouping->aggregate_count,
											   key_count, sizeof(OlapAggregate));
	List *columns = NIL;
	ListCell *cell;

	for (int i = 0; i < key_count; i++)
	{
		Expr *source = list_nth(step->expressions, i);
		const OlapExpr *value = keys[i];

		keys[i] = groupable_value(translator, value, source);
		if (keys[i] == value)
		{
			columns = lappend(columns, make_input_column(i, source));
			continue;
		}

		Expr *form = make_typed_column(i, canonical_type(exprType((Node *) source)));
		Expr *kept = (Expr *) make_input_column(key_count + grouping->aggregate_count, source);

		aggregates[grouping->aggregate_count++] =
			(OlapAggregate){.kind = OLAP_MAX, .argument = value};
		/* A set that leaves a key out has a NULL form, though its rows have values. */
		columns = lappend(columns, make_null_unless(form, kept));
	}
	if (grouping->aggregate_count == list_length(step->aggregates))
		return group;

	grouping->keys.items = keys;
	grouping->aggregates = aggregates;
	foreach(cell, step->aggregates)
		columns = lappend(columns, make_input_column(list_length(columns), lfirst(cell)));
	columns = lappend(columns, make_typed_column(key_count + grouping->aggregate_count, INT4OID));
	return project(translator, group, columns);
}

/* The forms become further columns of the projection that is below every sort. */
const OlapPlan *
sort_by_canonical_keys(OlapTranslator *translator, OlapPlan *sort, const PlanStep *step)
{
	OlapPlan *input = copy_with_room(sort->input, 1, 0, sizeof(OlapPlan));
	int key_count = sort->sort.key_count;
	OlapSortKey *keys = copy_with_room(sort->sort.keys, key_count, 0, sizeof(OlapSortKey));
	OlapExprList *carried = &input->expressions;
	const OlapExpr **columns =
		copy_with_room(carried->items, carried->count, key_count, sizeof(OlapExpr *));

	Assert(input->kind == OLAP_PLAN_PROJECT);
	for (int i = 0; i < key_count; i++)
	{
		const Var *key = list_nth_node(Var, step->expressions, i);

		if (olap_order_is_supported(key->vartype, key->varcollid))
			continue;
		columns[carried->count] =
			olap_translate_canonical(translator, columns[keys[i].column], key->vartype);
		keys[i].column = carried->count++;
	}
	carried->items = columns;
	sort->input = input;
	sort->sort.keys = keys;
	return sort;
}
