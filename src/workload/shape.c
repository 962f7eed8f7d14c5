#include "postgres.h"

#include "datatype/timestamp.h"
#include "port/pg_bitutils.h"

#include "workload/shape.h"

const char *const column_use_names[] = {
	"equal",
	"range",
	"filter",
	"join",
	"text",
	"trigram",
	"json",
	"geo",
	"elements",
	"group",
	"hour",
	"day",
	"count",
	"sum",
	"min",
	"max",
	"approx_count_distinct",
};

typedef struct Describer
{
	QueryShape *shape;
	List *attributes;
	bool overflowed;
} Describer;

static int
rank_of(UsedColumn column)
{
	return column.attnum * (int) lengthof(column_use_names) + column.use;
}

static void
add_use(Describer *describer, int input, ColumnUse use)
{
	QueryShape *shape = describer->shape;
	UsedColumn column = {(AttrNumber) list_nth_int(describer->attributes, input), (int16) use};
	int place = 0;

	while (place < shape->count && rank_of(shape->uses[place]) < rank_of(column))
		place++;
	if (place < shape->count && rank_of(shape->uses[place]) == rank_of(column))
		return;
	describer->overflowed |= shape->count == MAX_SHAPE_USES;
	if (describer->overflowed)
		return;
	memmove(&shape->uses[place + 1], &shape->uses[place],
			(shape->count++ - place) * sizeof(UsedColumn));
	shape->uses[place] = column;
}

static void
add_inputs(Describer *describer, const OlapExpr *expr, ColumnUse use)
{
	if (expr->kind == OLAP_EXPR_INPUT && expr->index < list_length(describer->attributes))
		add_use(describer, expr->index, use);
	for (int i = 0; i < expr->arg_count; i++)
		add_inputs(describer, expr->args[i], use);
}

static bool
compares_column(const OlapExpr *filter)
{
	int inputs = 0;
	int constants = 0;

	for (int i = 0; i < filter->arg_count; i++)
	{
		inputs += filter->args[i]->kind == OLAP_EXPR_INPUT;
		constants += filter->args[i]->kind == OLAP_EXPR_CONSTANT;
	}
	return inputs == 1 && inputs + constants == filter->arg_count &&
		   (filter->kind == OLAP_EXPR_COMPARE || filter->kind == OLAP_EXPR_IN ||
			filter->kind == OLAP_EXPR_IS_NULL);
}

static void
add_filter(Describer *describer, const OlapExpr *filter)
{
	if (filter->kind == OLAP_EXPR_AND || filter->kind == OLAP_EXPR_OR ||
		filter->kind == OLAP_EXPR_NOT)
	{
		for (int i = 0; i < filter->arg_count; i++)
			add_filter(describer, filter->args[i]);
	}
	else if (filter->search != NULL)
		add_use(describer, filter->search->column,
				USE_TEXT + pg_rightmost_one_pos32(filter->search->index / OLAP_INDEX_TEXT));
	else if (!compares_column(filter))
		add_inputs(describer, filter, USE_OTHER_FILTER);
	else
		add_inputs(describer, filter,
				   filter->kind == OLAP_EXPR_COMPARE && filter->comparison >= OLAP_LESS
					   ? USE_RANGE
					   : USE_EQUAL);
}

static void
add_key(Describer *describer, const OlapExpr *key)
{
	const OlapGrain *grain = key->kind == OLAP_EXPR_TIME_CALL ? key->grain : NULL;

	if (grain != NULL && grain->result != OLAP_GRAIN_SHIFTED && grain->width % USECS_PER_HOUR == 0)
		add_inputs(describer, key,
				   grain->width % USECS_PER_DAY == 0 ? USE_GROUP_BY_DAY : USE_GROUP_BY_HOUR);
	else if (key->kind == OLAP_EXPR_INPUT)
		add_inputs(describer, key, USE_GROUP);
	for (int i = 0; grain == NULL && i < key->arg_count; i++)
		add_key(describer, key->args[i]);
}

/* A tree answers the other aggregates, and those of expressions, only from its dimensions. */
static ColumnUse
use_of(const OlapAggregate *aggregate)
{
	if (aggregate->distinct || aggregate->argument->kind != OLAP_EXPR_INPUT)
		return USE_GROUP;
	switch (aggregate->kind)
	{
		case OLAP_COUNT:
			return USE_COUNT;
		case OLAP_SUM:
		case OLAP_AVG:
			return USE_SUM;
		case OLAP_MIN:
			return USE_MIN;
		case OLAP_MAX:
			return USE_MAX;
		case OLAP_APPROX_COUNT_DISTINCT:
			return USE_DISTINCT_SKETCH;
		default:
			return USE_GROUP;
	}
}

static bool
needs_every_row(const OlapAggregate *aggregate)
{
	return (aggregate->kind >= OLAP_VAR_POP && aggregate->kind <= OLAP_STDDEV_SAMP) ||
		   aggregate->kind == OLAP_PERCENTILE_CONT || aggregate->kind == OLAP_PERCENTILE_DISC ||
		   aggregate->kind == OLAP_APPROX_PERCENTILE;
}

static void
add_grouping(Describer *describer, const OlapGrouping *grouping)
{
	for (int i = 0; i < grouping->aggregate_count; i++)
	{
		if (needs_every_row(&grouping->aggregates[i]))
			return;
	}
	for (int i = 0; i < grouping->keys.count; i++)
		add_key(describer, grouping->keys.items[i]);
	for (int i = 0; i < grouping->aggregate_count; i++)
	{
		const OlapAggregate *aggregate = &grouping->aggregates[i];

		if (aggregate->argument != NULL)
			add_inputs(describer, aggregate->argument, use_of(aggregate));
		if (aggregate->filter != NULL)
			add_inputs(describer, aggregate->filter, USE_GROUP);
	}
	describer->shape->fits_star_tree = !describer->overflowed;
}

void
query_shape_describe(QueryShape *shape, const OlapPlan *root, List *attributes)
{
	Describer describer = {shape, attributes};
	const OlapPlan *above = NULL;
	const OlapPlan *plan = root;

	for (; plan->kind != OLAP_PLAN_SCAN; plan = plan->input)
		above = plan;
	*shape = (QueryShape){plan->scan.table->database, plan->scan.table->relation};
	for (int i = 0; i < plan->scan.filters.count; i++)
		add_filter(&describer, plan->scan.filters.items[i]);
	for (const OlapPlan *step = root; step != plan; step = step->input)
	{
		for (int i = 0; step->kind == OLAP_PLAN_JOIN && i < step->join->keys.count; i++)
			add_inputs(&describer, step->join->keys.items[i], USE_JOIN);
	}
	if (above != NULL && above->kind == OLAP_PLAN_GROUP)
		add_grouping(&describer, &above->grouping);
}
