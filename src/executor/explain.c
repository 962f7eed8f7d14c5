#include "executor/explain.h"

#include "access/sysattr.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "executor/plan_step.h"
#include "executor/scan.h"

/* The pushed expressions as text, bottom step first. */
typedef struct Description
{
	List *context; /* for deparse_expression: the table, then the sides */
	bool names_tables;
	List *columns; /* what the step so far yields, in terms of the table's columns */
	List *columns_read;
	List *filters;
	List *joins;
	List *join_filters;
	List *group_keys;
	List *aggregates;
	List *sort_keys;
	List *limits;
} Description;

static int
count_conditions(const PlanStep *step)
{
	int count = 0;

	for (; step != NULL; step = step->input)
	{
		if (step->kind == OLAP_PLAN_SCAN || step->kind == OLAP_PLAN_FILTER)
			count += list_length(step->expressions);
	}
	return count;
}

static List *
list_pushed_stages(const PushedPlan *plan)
{
	const PlanStep *root = plan->root;
	List *stages = NIL;

	if (count_conditions(root) > 0)
		stages = lappend(stages, "filter");
	if (step_find(root, OLAP_PLAN_JOIN) != NULL)
		stages = lappend(stages, "join");
	if (step_find(root, OLAP_PLAN_GROUP) != NULL)
		stages = lappend(stages, "aggregate");
	if (step_find(root, OLAP_PLAN_SORT) != NULL)
		stages = lappend(stages, "sort");
	if (step_find(root, OLAP_PLAN_LIMIT) != NULL)
		stages = lappend(stages, "limit");
	return stages;
}

static Node *
expand_inputs(Node *node, List *columns)
{
	if (node != NULL && IsA(node, Var))
		return list_nth(columns, ((Var *) node)->varattno - 1);
	if (node != NULL && IsA(node, Param))
	{
		/* Print it as $n: from version 17, naming an internal one needs the plan as context. */
		Param *parameter = copyObject((Param *) node);

		parameter->paramkind = PARAM_EXTERN;
		return (Node *) parameter;
	}
	return expression_tree_mutator(node, expand_inputs, columns);
}

static List *
append_deparsed(List *texts, const Description *description, List *expressions)
{
	ListCell *cell;

	foreach(cell, expressions)
		texts = lappend(texts, deparse_expression(lfirst(cell), description->context,
												  description->names_tables, false));
	return texts;
}

static RangeTblEntry *
make_named_entry(const char *name, List *column_names)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_VALUES;
	entry->eref = makeAlias(name, column_names);
	return entry;
}

/* A Var of relation 1 is the table's, and one of relation n + 1 belongs to the nth side. */
static List *
make_context(const PlanStep *root)
{
	PlannedStmt *statement = makeNode(PlannedStmt);
	Oid relation = step_find(root, OLAP_PLAN_SCAN)->relation;
	RangeTblEntry *table = make_named_entry(get_rel_name(relation), NIL);
	List *names = list_make1(table->eref->aliasname);
	ListCell *cell;

	table->rtekind = RTE_RELATION;
	table->relid = relation;
	statement->rtable = list_make1(table);
	foreach(cell, step_list(root, OLAP_PLAN_JOIN))
	{
		const JoinStep *join = &((PlanStep *) lfirst(cell))->join;
		List *columns = list_copy_tail(join->side_names, list_length(join->operators));

		names = lappend(names, psprintf("side%d", foreach_current_index(cell) + 1));
		statement->rtable =
			lappend(statement->rtable,
					make_named_entry(llast(names), lappend(columns, makeString("has_key"))));
	}
	return deparse_context_for_plan_tree(statement, names);
}

static void
describe_table(Description *description, const PlanStep *step)
{
	ListCell *cell;

	foreach(cell, step->attributes)
	{
		AttrNumber number = (AttrNumber) lfirst_int(cell);
		Var *column = makeVar(1, number, InvalidOid, -1, InvalidOid, 0);

		get_atttypetypmodcoll(step->relation, number, &column->vartype, &column->vartypmod,
							  &column->varcollid);
		description->columns = lappend(description->columns, column);
	}
	description->columns_read = append_deparsed(NIL, description, description->columns);
	description->columns = lappend(description->columns, makeVar(1, SelfItemPointerAttributeNumber,
																 TIDOID, -1, InvalidOid, 0));
}

static void
describe_join(Description *description, const JoinStep *join, List *keys)
{
	static const char *const kinds[] = {
		[OLAP_JOIN_INNER] = "inner",
		[OLAP_JOIN_LEFT] = "left",
		[OLAP_JOIN_RIGHT] = "right",
		[OLAP_JOIN_FULL] = "full",
		[OLAP_JOIN_SEMI] = "semi",
		[OLAP_JOIN_ANTI] = "anti",
		[OLAP_JOIN_RIGHT_SEMI] = "right semi",
		[OLAP_JOIN_RIGHT_ANTI] = "right anti",
		[OLAP_JOIN_MARK] = "mark",
	};
	int side = list_length(description->joins) + 1;
	char *text = psprintf("%s side%d", kinds[join->kind], side);
	List *types = list_copy_tail(join->side_types, list_length(keys));
	ListCell *cell;

	foreach(cell, append_deparsed(NIL, description, keys))
		text = psprintf("%s %s %s", text, foreach_current_index(cell) == 0 ? "on" : "and",
						(char *) lfirst(cell));
	description->joins = lappend(description->joins, text);
	description->columns = list_truncate(list_copy(description->columns), join->input_columns);
	foreach(cell, lappend_oid(types, BOOLOID))
		description->columns =
			lappend(description->columns, makeVar(side + 1, foreach_current_index(cell) + 1,
												  lfirst_oid(cell), -1, InvalidOid, 0));
	description->join_filters =
		append_deparsed(description->join_filters, description,
						(List *) expand_inputs((Node *) join->conditions, description->columns));
}

static void
describe_grouping(Description *description, const PlanStep *step, List *keys)
{
	List *aggregates = (List *) expand_inputs((Node *) step->aggregates, description->columns);
	Const *set_number =
		makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum("grouping set"), false, false);

	description->group_keys = append_deparsed(description->group_keys, description, keys);
	description->aggregates = append_deparsed(description->aggregates, description, aggregates);
	description->columns = lappend(list_concat_copy(keys, aggregates), set_number);
}

static void
describe_sort(Description *description, const PlanStep *step, List *keys)
{
	List *texts = append_deparsed(NIL, description, keys);

	for (int i = 0; i < list_length(keys); i++)
	{
		const SortGroupClause *order = list_nth(step->orders, i);
		bool descending = order_is_descending(list_nth(step->expressions, i), order);
		const char *nulls = order->nulls_first ? " NULLS FIRST" : " NULLS LAST";

		description->sort_keys =
			lappend(description->sort_keys,
					psprintf("%s%s%s", (char *) list_nth(texts, i), descending ? " DESC" : "",
							 order->nulls_first != descending ? nulls : ""));
	}
}

static void
describe_limit(Description *description, List *bounds)
{
	static const char *const clauses[] = {"offset", "count"};

	for (int i = 0; i < list_length(bounds); i++)
	{
		Node *bound = list_nth(bounds, i);

		if (bound != NULL)
			description->limits =
				lappend(description->limits,
						psprintf("%s %s", clauses[i],
								 deparse_expression(bound, description->context, false, false)));
	}
}

static void
describe_step(Description *description, const PlanStep *step)
{
	if (step->kind == OLAP_PLAN_SCAN)
		describe_table(description, step);
	else
		describe_step(description, step->input);

	List *expressions = (List *) expand_inputs((Node *) step->expressions, description->columns);

	switch (step->kind)
	{
		case OLAP_PLAN_SCAN:
		case OLAP_PLAN_FILTER:
			description->filters = append_deparsed(description->filters, description, expressions);
			break;
		case OLAP_PLAN_PROJECT:
			description->columns = expressions;
			break;
		case OLAP_PLAN_UNNEST:
			description->columns = list_concat_copy(description->columns, expressions);
			break;
		case OLAP_PLAN_JOIN:
			describe_join(description, &step->join, expressions);
			break;
		case OLAP_PLAN_GROUP:
			describe_grouping(description, step, expressions);
			break;
		case OLAP_PLAN_SORT:
			describe_sort(description, step, expressions);
			break;
		case OLAP_PLAN_LIMIT:
			describe_limit(description, expressions);
			break;
		case OLAP_PLAN_SAMPLE: /* only ANALYZE asks for one */
			break;
	}
}

static void
explain_unless_empty(const char *label, List *items, ExplainState *explain)
{
	if (items != NIL)
		ExplainPropertyList(label, items, explain);
}

static void
explain_expressions(const PlanStep *root, ExplainState *explain)
{
	Description description = {
		.context = make_context(root),
		.names_tables = step_find(root, OLAP_PLAN_JOIN) != NULL,
	};

	describe_step(&description, root);
	explain_list("Columns Read", description.columns_read, explain);
	explain_unless_empty("Pushed Filter", description.filters, explain);
	explain_unless_empty("Pushed Join", description.joins, explain);
	explain_unless_empty("Pushed Join Filter", description.join_filters, explain);
	explain_unless_empty("Pushed Group Key", description.group_keys, explain);
	explain_unless_empty("Pushed Aggregate", description.aggregates, explain);
	explain_unless_empty("Pushed Sort Key", description.sort_keys, explain);
	explain_unless_empty("Pushed Limit", description.limits, explain);
}

void
explain_scan(ForeignScanState *node, ExplainState *explain)
{
	const ForeignScan *scan = (ForeignScan *) node->ss.ps.plan;
	PushedPlan plan = pushed_plan_decode(scan->fdw_private);
	List *refusals = NIL;
	ListCell *cell;

	/* Without a scanrelid, PostgreSQL does not name the table. */
	if (scan->scan.scanrelid == 0)
		ExplainPropertyText("Table", get_rel_name(step_find(plan.root, OLAP_PLAN_SCAN)->relation),
							explain);
	explain_list("Pushed Down", list_pushed_stages(&plan), explain);
	foreach(cell, plan.refusals)
		refusals = lappend(refusals, strVal(lfirst(cell)));
	explain_unless_empty("Not Pushed Down", refusals, explain);
	if (explain->verbose)
		explain_expressions(plan.root, explain);
	/* Pruning and indexes work on all rows, so the counters would tell of the hidden ones. */
	if (explain->analyze && !plan.may_read_hidden_rows)
	{
		Counters counters = scan_counters(node);

		counters_explain(&counters, explain);
	}
}
