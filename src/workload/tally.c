#include "postgres.h"

#include "utils/timestamp.h"

#include "workload/counters.h"
#include "workload/tally.h"

void
tally_begin(Tally *tally, const OlapPlan *root, List *attributes)
{
	query_shape_describe(&tally->shape, root, attributes);
	tally->began = GetCurrentTimestamp();
}

void
tally_end(const Tally *tally, OlapJob *job, int64 table_rows)
{
	ShapeCounts counts = {tally->shape, .queries = 1,
						  .microseconds = Max(GetCurrentTimestamp() - tally->began, 0)};
	OlapQueryStats stats;
	OlapError error;

	if (!olap_query_stats(job, &stats, &error))
		return;
	if (stats.star_tree_segments > 0)
		counts.star_tree_queries = 1;
	else
	{
		counts.rows_passed = stats.rows_passed;
		counts.table_rows = table_rows;
	}
	workload_add(&counts);
}
