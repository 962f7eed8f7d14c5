/*
 *     scan > joins > group
 *     scan > group by the columns read above, into parts > joins > group, merging the parts
 *
 * A join that finds one row for a key costs about as much as grouping by that key, so this pays
 * only if the joins multiply the rows or test many pairs.
 */
#include "planner/early_grouping.h"

#include "access/sysattr.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "bridge/codec.h"
#include "executor/aggregate_call.h"
#include "planner/comparison.h"
#include "planner/cost.h"
#include "planner/split.h"

#define LEAST_FAN_OUT 1.5
#define LEAST_ROWS_PER_GROUP 16

/* The parts lie between the scan's columns, which keep their places, and the sides'. */
typedef struct Layout
{
	int scanned;
	List *parts;
	List *merges; /* the Aggrefs of the last grouping */
	int key_count;
} Layout;

/* The scan, if only joins that keep or drop its rows by their values lie between. */
static PlanStep *
scan_below_joins(const PlanStep *group)
{
	PlanStep *step = group->input;

	while (step->kind == OLAP_PLAN_JOIN && !join_may_null_input(step->join.kind) &&
		   step->join.kind != OLAP_JOIN_RIGHT_SEMI)
		step = step->input;
	return step->kind == OLAP_PLAN_SCAN && step != group->input ? step : NULL;
}

static bool
joins_cost_more(const PlanStep *group, double joined_rows, double scanned_rows)
{
	for (const PlanStep *step = group->input; step->kind == OLAP_PLAN_JOIN; step = step->input)
	{
		if (step->expressions == NIL)
			return true;
	}
	return joined_rows > LEAST_FAN_OUT * scanned_rows;
}

/* A part is also computed for rows that the joins drop, so it must not fail. */
static bool
is_harmless_part(const Aggref *part, int scanned)
{
	AggregateCall call;

	if (part->aggfilter != NULL || !recognize_aggregate(part, &call))
		return false;
	if (call.argument == NULL)
		return true;
	return IsA(call.argument, Var) && ((Var *) call.argument)->varattno <= scanned &&
		   (call.kind == OLAP_COUNT || call.kind == OLAP_MIN || call.kind == OLAP_MAX ||
			(call.kind == OLAP_SUM && part->aggtype != FLOAT4OID && part->aggtype != FLOAT8OID));
}

static bool
collect_merges(Node *node, Layout *layout)
{
	AggregateCall call;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, collect_merges, layout);
	layout->merges = list_append_unique(layout->merges, node);
	return !recognize_aggregate((Aggref *) node, &call);
}

/* Returns the aggregates in terms of the merges, or NIL. */
static List *
split_into_parts(const PlanStep *group, Layout *layout)
{
	Split split = {0};
	List *merged = split_aggregates(&split, group->aggregates);
	ListCell *cell;

	if (split.refusal != NULL || split.extra_keys != NIL || collect_merges((Node *) merged, layout))
		return NIL;
	foreach(cell, split.parts)
	{
		if (!is_harmless_part(lfirst(cell), layout->scanned))
			return NIL;
	}
	layout->parts = split.parts;
	return merged;
}

/* The positions of the scan's columns that the joins and the keys read. */
static List *
columns_read(const PlanStep *group, int scanned)
{
	Bitmapset *read = NULL;
	List *positions = NIL;

	pull_varattnos((Node *) group->expressions, 1, &read);
	for (const PlanStep *step = group->input; step->kind == OLAP_PLAN_JOIN; step = step->input)
		pull_varattnos(step_expressions(step), 1, &read);
	for (int position = 0; position < scanned; position++)
	{
		if (bms_is_member(position + 1 - FirstLowInvalidHeapAttributeNumber, read))
			positions = lappend_int(positions, position);
	}
	return positions;
}

/* 0 if there are no statistics, or if a column has equal values that differ, as 1.0 and 1.00. */
static double
count_groups(PlannerInfo *root, const Pushdown *input, List *positions)
{
	List *columns = NIL;
	EstimationInfo estimation;
	ListCell *cell;

	foreach(cell, positions)
	{
		Node *column = list_nth(input->columns, lfirst_int(cell));

		if (!codec_opaque_equality_is_bytewise(exprType(column)) || !is_groupable(column))
			return 0;
		columns = lappend(columns, column);
	}

	double groups = estimate_num_groups(root, columns, input->table->rows, NULL, &estimation);

	return (estimation.flags & SELFLAG_USED_DEFAULT) != 0 ? 0 : groups;
}

static int
position_in(List *list, const Node *item)
{
	int position = 0;

	while (!equal(list_nth(list, position), item))
		position++;
	return position;
}

/* For an expression above the scan: its form above the first grouping. */
static Node *
move_columns(Node *node, Layout *layout)
{
	if (node != NULL && list_member(layout->parts, node))
		return (Node *) make_input_column(layout->scanned + position_in(layout->parts, node),
										  (Expr *) node);
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varattno > layout->scanned)
		return (Node *) make_input_column(((Var *) node)->varattno - 1 + list_length(layout->parts),
										  (Expr *) node);
	return expression_tree_mutator(node, move_columns, layout);
}

static Node *
read_merges(Node *node, Layout *layout)
{
	if (node != NULL && IsA(node, Aggref))
		return (Node *) make_input_column(layout->key_count + position_in(layout->merges, node),
										  (Expr *) node);
	return expression_tree_mutator(node, read_merges, layout);
}

static PlanStep *
group_scan(PlanStep *scan, List *columns, List *positions, const Layout *layout)
{
	PlanStep *group = make_step(OLAP_PLAN_GROUP, scan, NIL);
	List *set = NIL;
	List *projected = NIL;
	ListCell *cell;

	for (int position = 0; position < layout->scanned; position++)
	{
		Expr *column = list_nth(columns, position);

		if (!list_member_int(positions, position))
		{
			projected = lappend(projected, makeBoolConst(false, true));
			continue;
		}
		projected = lappend(projected, make_input_column(list_length(set), column));
		group->expressions = lappend(group->expressions, make_input_column(position, column));
		set = lappend_int(set, list_length(set));
	}
	foreach(cell, layout->parts)
		projected =
			lappend(projected, make_input_column(list_length(set) + foreach_current_index(cell),
												 lfirst(cell)));
	group->sets = list_make1(set);
	group->aggregates = layout->parts;
	return make_step(OLAP_PLAN_PROJECT, group, projected);
}

/* Copies the steps from `step` down, onto `grouped` in place of the scan. */
static PlanStep *
move_steps(const PlanStep *step, PlanStep *grouped, Layout *layout)
{
	if (step->kind == OLAP_PLAN_SCAN)
		return grouped;

	PlanStep *copy = palloc(sizeof(PlanStep));

	*copy = *step;
	copy->input = move_steps(step->input, grouped, layout);
	copy->expressions = (List *) move_columns((Node *) step->expressions, layout);
	copy->join.conditions = (List *) move_columns((Node *) step->join.conditions, layout);
	copy->join.input_columns += list_length(layout->parts);
	return copy;
}

/* Yields what the grouping did: its keys, its aggregates and the number of the set. */
static PlanStep *
finish_merge(PlanStep *merge, List *merged, Layout *layout)
{
	List *projected = NIL;
	ListCell *cell;

	merge->aggregates = (List *) move_columns((Node *) layout->merges, layout);
	foreach(cell, merge->expressions)
		projected = lappend(projected, make_input_column(list_length(projected), lfirst(cell)));
	projected = list_concat(projected, (List *) read_merges((Node *) merged, layout));
	projected =
		lappend(projected, make_input_column(layout->key_count + list_length(layout->merges),
											 (Expr *) makeNullConst(INT4OID, -1, InvalidOid)));
	return make_step(OLAP_PLAN_PROJECT, merge, projected);
}

void
group_before_joins(PlannerInfo *root, Pushdown *pushdown, const Pushdown *input)
{
	const PlanStep *group = pushdown->step;
	PlanStep *scan = scan_below_joins(group);
	double rows = input->table->rows;

	if (scan == NULL || !joins_cost_more(group, input->rows, rows))
		return;

	Layout layout = {
		.scanned = list_length(scan->attributes),
		.key_count = list_length(group->expressions),
	};
	List *positions = columns_read(group, layout.scanned);
	double groups = count_groups(root, input, positions);
	List *merged = split_into_parts(group, &layout);

	if (merged == NIL || positions == NIL || list_length(positions) > OLAP_MAX_GROUP_KEYS ||
		groups == 0 || groups * LEAST_ROWS_PER_GROUP > rows)
		return;

	PlanStep *grouped = group_scan(scan, input->columns, positions, &layout);
	Cost scanning = pushdown_of(input->table)->engine_cost;

	pushdown->step = finish_merge(move_steps(group, grouped, &layout), merged, &layout);
	pushdown->engine_cost =
		scanning + Max(pushdown->engine_cost - scanning, 0) * groups / rows +
		cost_in_engine(rows, list_length(positions) + list_length(layout.parts));
}
