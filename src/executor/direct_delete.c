#include "postgres.h"

#include "executor/executor.h"

#include "bridge/error.h"
#include "executor/direct_delete.h"
#include "executor/scan.h"
#include "modify/deleter.h"

typedef struct Deletion
{
	Deleter *deleter;
	int *positions; /* in the list, of the segments that are left to scan */
	int64 row_count;
} Deletion;

static void
take_covered_segments(void *state, OlapScan *scan)
{
	Deletion *deletion = state;
	bool *covered = palloc(scan->segment_count * sizeof(bool));
	OlapSegment *left = palloc(scan->segment_count * sizeof(OlapSegment));
	int left_count = 0;
	OlapError error;

	if (!olap_scan_coverage(scan, covered, &error))
		raise_engine_error(&error);
	deletion->positions = palloc(scan->segment_count * sizeof(int));
	for (int i = 0; i < scan->segment_count; i++)
	{
		if (covered[i])
			deletion->row_count += deleter_delete_segment(deletion->deleter, i);
		else
		{
			deletion->positions[left_count] = i;
			left[left_count++] = scan->segments[i];
		}
	}
	scan->segments = left;
	scan->segment_count = left_count;
}

void
begin_direct_delete(ForeignScanState *node, int flags)
{
	const EState *executor = node->ss.ps.state;

	begin_scan(node, flags);
	/* With no BeginForeignModify to use it, the target's state is free for this. */
	if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0)
		node->resultRelInfo->ri_FdwState = deleter_open(
			node->ss.ss_currentRelation, executor->es_snapshot, executor->es_output_cid);
}

TupleTableSlot *
run_direct_delete(ForeignScanState *node)
{
	Deletion deletion = {.deleter = node->resultRelInfo->ri_FdwState};
	RowPlace place;

	start_narrowed_scan(node, take_covered_segments, &deletion);
	while (next_row_place(node, &place))
	{
		place.position = deletion.positions[place.position];
		deletion.row_count += deleter_delete_row(deletion.deleter, place);
	}
	if (boolVal(llast(((ForeignScan *) node->ss.ps.plan)->fdw_private)))
		node->ss.ps.state->es_processed += deletion.row_count;
	if (node->ss.ps.instrument != NULL)
		node->ss.ps.instrument->tuplecount += (double) deletion.row_count;
	return ExecClearTuple(node->ss.ss_ScanTupleSlot);
}

void
end_direct_delete(ForeignScanState *node)
{
	end_scan(node);
	if (node->resultRelInfo->ri_FdwState != NULL)
		deleter_close(node->resultRelInfo->ri_FdwState);
	node->resultRelInfo->ri_FdwState = NULL;
}
