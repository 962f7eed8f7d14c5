#include "planner/cost.h"

#include "jit/jit.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

/* An operation on one row takes about a nanosecond in the engine, and some 25 in the executor. */
#define ENGINE_SPEEDUP 25.0

/* Starting a job takes about as long as handing out this many rows. */
#define JOB_START_ROWS 100

Cost
cost_in_engine(double rows, int operations)
{
	return rows * operations * cpu_operator_cost / ENGINE_SPEEDUP;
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
	if (pushdown->join_path != NULL)
		path->startup_cost += pushdown->join_path->total_cost;
	path->total_cost = path->startup_cost + engine +
					   pushdown->rows * (cpu_tuple_cost + quals.per_tuple) +
					   path->rows * path->pathtarget->cost.per_tuple;
	if (step_find(pushdown->step, OLAP_PLAN_GROUP) || step_find(pushdown->step, OLAP_PLAN_SORT))
		path->startup_cost += engine;
}
