#include "planner/cost.h"

#include "jit/jit.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "bridge/settings.h"

/* An operation on one row takes about a nanosecond in the engine, and some 25 in the executor. */
#define ENGINE_SPEEDUP 25.0

/* Starting a job takes about as long as handing out this many rows. */
#define JOB_START_ROWS 100

/* In the engine's operations: starting on a segment, and fetching one value out of order. */
#define SEGMENT_OPERATIONS 3000
#define FETCH_OPERATIONS 10

/* Finding a key takes a few operations, and more once the side outgrows the processor's caches. */
#define PROBE_OPERATIONS 2
#define CACHED_SIDE_ROWS 200000
#define CACHE_MISS_OPERATIONS 4
/* About as many keys as the engine lists in a filter, for segments of the usual size. */
#define MOST_LISTED_KEYS 4096
/* About what the engine holds for each of a side's values, besides its bytes. */
#define SIDE_VALUE_BYTES 64

#define CLEARLY_HIGHER 1.25
/* About a millisecond. */
#define NEGLIGIBLE_COST 100

Cost
cost_in_engine(double rows, int operations)
{
	return rows * operations * cpu_operator_cost / ENGINE_SPEEDUP;
}

Cost
cost_of_lookup(int segments, double rows, int columns)
{
	return cost_in_engine(segments, SEGMENT_OPERATIONS) +
		   cost_in_engine(rows, FETCH_OPERATIONS * columns);
}

void
cost_key_filter(Pushdown *pushdown, double keys, double distinct_values, bool searchable)
{
	double share = keys / distinct_values;
	double rows = pushdown->table->tuples;
	Cost finding = cost_in_engine(rows, 1);

	if (keys > MOST_LISTED_KEYS || share >= 1)
		return;
	if (searchable)
		finding = Min(finding, cost_of_lookup(pushdown->segments, share * rows, 1));
	pushdown->engine_cost = Min(pushdown->engine_cost, finding + share * pushdown->engine_cost);
	pushdown->rows = clamp_row_est(share * pushdown->rows);
}

void
cost_join(Pushdown *pushdown, Cost side_cost, double side_rows, int side_width)
{
	const JoinStep *join = &pushdown->step->join;
	int values = list_length(join->side_types);
	int probe = PROBE_OPERATIONS + (side_rows > CACHED_SIDE_ROWS ? CACHE_MISS_OPERATIONS : 0);

	pushdown->sides_cost += side_cost + side_rows * (1 + values) * cpu_operator_cost / 2;
	pushdown->engine_cost += cost_in_engine(pushdown->rows, probe * list_length(join->operators));
	/* A side that spills takes the input's rows with it. */
	if (side_rows * (side_width + values * SIDE_VALUE_BYTES) > olap_query_memory_kb * 1024.0 / 2)
		pushdown->sides_cost += (side_rows + pushdown->rows) * cpu_tuple_cost;
}

Cost
cost_of_yielding(const Pushdown *pushdown)
{
	return pushdown->engine_cost + pushdown->sides_cost;
}

bool
cost_is_clearly_higher(Cost pushed, Cost other)
{
	return pushed > CLEARLY_HIGHER * other + NEGLIGIBLE_COST;
}

void
cost_pushed_path(PlannerInfo *root, Path *path, const Pushdown *pushdown)
{
	Cost engine = pushdown->engine_cost;
	QualCost quals;

	/* Compiling the plan cannot speed the engine up, so its work must not trigger that. */
	if (jit_enabled && jit_above_cost > 0)
		engine = Min(engine, jit_above_cost / 2);

	cost_qual_eval(&quals, pushdown->local_quals, root);
	path->startup_cost =
		JOB_START_ROWS * cpu_tuple_cost + quals.startup + path->pathtarget->cost.startup;
	path->startup_cost += pushdown->sides_cost;
	path->total_cost = path->startup_cost + engine +
					   pushdown->rows * (cpu_tuple_cost + quals.per_tuple) +
					   path->rows * path->pathtarget->cost.per_tuple;
	if (step_find(pushdown->step, OLAP_PLAN_GROUP) || step_find(pushdown->step, OLAP_PLAN_SORT))
		path->startup_cost += engine;
}
