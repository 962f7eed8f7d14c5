#include "executor/scan.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "aggregates/approximate.h"
#include "bridge/codec.h"
#include "bridge/settings.h"
#include "executor/engine_plan.h"
#include "executor/function_rights.h"
#include "executor/sides.h"
#include "star/trees.h"
#include "store/segments.h"
#include "workload/tally.h"

/* Another core may have written the engine's rows, so they are fetched this far ahead. */
#define VALUES_AHEAD 96

/* Where one column of the engine's rows goes. */
typedef struct OutputColumn
{
	Codec codec;
	int slot_position;
} OutputColumn;

typedef struct RunningScan
{
	PushedPlan plan;
	Sides *sides;
	const Table *table;
	OlapScan source;          /* `table` is NULL until the first row is asked for */
	TermColumn *term_columns; /* beside the source's columns */
	const SegmentList *list;
	OutputColumn *outputs;
	int output_count;
	bool yields_ctid; /* after the outputs */
	void (*narrow)(void *state, OlapScan *scan);
	void *narrow_state;

	bool started;
	Job *job; /* NULL once this execution has ended */
	const OlapValue *next_row;
	size_t rows_left; /* in the job's current batch */
	Counters counters;
	Tally tally;
} RunningScan;

void
begin_scan(ForeignScanState *node, int flags)
{
	RunningScan *scan = palloc0(sizeof(RunningScan));
	TupleDesc descriptor = node->ss.ss_ScanTupleSlot->tts_tupleDescriptor;

	node->fdw_state = scan;
	scan->plan = pushed_plan_decode(((ForeignScan *) node->ss.ps.plan)->fdw_private);
	scan->sides = sides_begin(node, scan->plan.root);
	if (flags & EXEC_FLAG_EXPLAIN_ONLY)
		return;

	check_function_rights(scan->plan.root);
	scan->yields_ctid = list_member_int(scan->plan.slot_attributes, SelfItemPointerAttributeNumber);
	scan->output_count = list_length(scan->plan.slot_attributes) - scan->yields_ctid;
	scan->outputs = palloc(scan->output_count * sizeof(OutputColumn));
	for (int i = 0; i < scan->output_count; i++)
	{
		OutputColumn *output = &scan->outputs[i];

		output->slot_position = list_nth_int(scan->plan.slot_attributes, i) - 1;
		codec_init(&output->codec, TupleDescAttr(descriptor, output->slot_position)->atttypid);
	}
}

/* Finds the columns and segments, which stay the same for every execution of the node. */
static void
open_source(RunningScan *scan, Snapshot snapshot)
{
	const PlanStep *step = step_find(scan->plan.root, OLAP_PLAN_SCAN);
	int count = list_length(step->attributes);
	AttrNumber *numbers = palloc(count * sizeof(AttrNumber));
	Relation relation = table_open(step->relation, AccessShareLock);

	scan->table = table_describe(relation);
	table_close(relation, NoLock);
	scan->term_columns = palloc(count * sizeof(TermColumn));
	for (int i = 0; i < count; i++)
		numbers[i] = (AttrNumber) list_nth_int(step->attributes, i);

	const SegmentList *list = segment_list_read(scan->table, snapshot);

	scan->list = list;
	scan->source = (OlapScan){
		.table = table_with_columns(scan->table, numbers, count),
		.segments = list->segments,
		.segment_count = list->count,
		.use_indexes = olap_enable_indexes,
		.numbers_rows = scan->yields_ctid,
	};
	for (int i = 0; i < count; i++)
		scan->term_columns[i] =
			scan->table->columns[table_column_position(scan->table, numbers[i])].terms;
}

/* For each execution, as it depends on the session's time zone. */
static OlapStarTreeUse
find_star_tree_use(const RunningScan *scan)
{
	List *groupings = step_list(scan->plan.root, OLAP_PLAN_GROUP);
	List *expressions = NIL;

	if (groupings == NIL)
		return (OlapStarTreeUse){0};
	for (const PlanStep *step = linitial(groupings);; step = step->input)
	{
		expressions = lappend(expressions, step_expressions(step));
		if (step->kind == OLAP_PLAN_SCAN)
			return star_trees_use(scan->table, step->attributes, expressions);
		if (step->input->kind != OLAP_PLAN_SCAN && step->input->kind != OLAP_PLAN_JOIN)
			return (OlapStarTreeUse){0};
	}
}

static void
serve_evaluate(void *translator, void *request)
{
	olap_serve_evaluate(translator, request);
}

static void
end_job(ForeignScanState *node)
{
	RunningScan *scan = node->fdw_state;
	Job *job = scan->job;

	if (job == NULL)
		return;
	if (node->ss.ps.instrument != NULL && job_handle(job) != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

		counters_add_job(&scan->counters, job_handle(job));
		MemoryContextSwitchTo(caller);
	}
	if (job_handle(job) != NULL)
		tally_end(&scan->tally, job_handle(job), scan->list->row_count);
	scan->job = NULL;
	scan->rows_left = 0;
	job_destroy(job);
}

static void
start_query(Job *job, const ForeignScanState *node, const OlapPlan *plan,
			OlapTranslator *translator)
{
	const RunningScan *scan = node->fdw_state;
	OlapError error;

	segment_serve_reads(job, scan->table, node->ss.ps.state->es_snapshot);
	job_serve(job, OLAP_REQUEST_EVALUATE, serve_evaluate, translator);
	sides_rewind(scan->sides);
	job_serve(job, OLAP_REQUEST_SIDE_ROWS, sides_serve, scan->sides);
	job_start(job, olap_query_start(plan, &error), &error);
}

static void
probe_fraction(const ForeignScanState *node, const WrongFraction *wrong, OlapTranslator *translator)
{
	Job *job = job_create();

	start_query(job, node, &wrong->probe, translator);
	if (job_next_rows(job) != NULL)
		approx_check_fraction(wrong->value); /* PostgreSQL's percentiles raise the same error */
	job_destroy(job);
}

/* Not done in begin_scan, because the values of parameters are not known until now. */
static void
start_job(ForeignScanState *node)
{
	RunningScan *scan = node->fdw_state;
	EState *executor = node->ss.ps.state;
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);
	ListCell *cell;

	if (scan->source.table == NULL)
		open_source(scan, executor->es_snapshot);
	scan->started = true;
	scan->job = job_create();
	MemoryContextSwitchTo(job_memory(scan->job));
	scan->source.star_trees = find_star_tree_use(scan);

	OlapTranslator *translator =
		olap_translator_create(node->ss.ps.ps_ExprContext, scan->source.segment_count > 0);
	EnginePlan plan =
		build_engine_plan(scan->plan.root, &scan->source, scan->term_columns, translator);

	if (scan->narrow != NULL)
		scan->narrow(scan->narrow_state, unconstify(OlapScan *, &plan.root->input->scan));
	foreach(cell, plan.wrong_fractions)
		probe_fraction(node, lfirst(cell), translator);
	if (plan.root != NULL)
	{
		tally_begin(&scan->tally, plan.root,
					step_find(scan->plan.root, OLAP_PLAN_SCAN)->attributes);
		start_query(scan->job, node, plan.root, translator);
	}
	MemoryContextSwitchTo(caller);
	if (plan.root == NULL)
		end_job(node);
}

/* Returns false at the end of the rows. */
static bool
fetch_batch(ForeignScanState *node)
{
	RunningScan *scan = node->fdw_state;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	if (!scan->started)
	{
		memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
		start_job(node);
	}
	while (scan->job != NULL && scan->rows_left == 0)
	{
		const OlapRows *rows = job_next_rows(scan->job);

		if (rows == NULL)
			end_job(node);
		else
		{
			scan->next_row = rows->values;
			scan->rows_left = rows->row_count;
		}
	}
	return scan->rows_left > 0;
}

/* Runs in the node's per-tuple memory, where the decoded values then live. */
TupleTableSlot *
iterate_scan(ForeignScanState *node)
{
	RunningScan *scan = node->fdw_state;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);

	if (scan->rows_left == 0 && !fetch_batch(node))
		return slot;
	for (int i = 0; i < scan->output_count; i++)
	{
		const OutputColumn *output = &scan->outputs[i];
		int position = output->slot_position;

		__builtin_prefetch(scan->next_row + VALUES_AHEAD);
		slot->tts_values[position] =
			codec_decode(&output->codec, scan->next_row++, &slot->tts_isnull[position]);
	}
	if (scan->yields_ctid)
		row_place_to_ctid(scan->list, row_place_of_number(scan->next_row++->integer),
						  &slot->tts_tid);
	scan->rows_left--;
	return ExecStoreVirtualTuple(slot);
}

void
start_narrowed_scan(ForeignScanState *node, void (*narrow)(void *state, OlapScan *scan),
					void *state)
{
	RunningScan *scan = node->fdw_state;

	scan->narrow = narrow;
	scan->narrow_state = state;
	start_job(node);
}

bool
next_row_place(ForeignScanState *node, RowPlace *place)
{
	RunningScan *scan = node->fdw_state;

	if (scan->rows_left == 0 && !fetch_batch(node))
		return false;
	*place = row_place_of_number(scan->next_row++->integer);
	scan->rows_left--;
	return true;
}

/*
 * For a table's scan, EvalPlanQual supplies the row and tests fdw_recheck_quals. Any other scan is
 * part of a subquery, and is asked here for its next row.
 */
bool
recheck_scan(ForeignScanState *node, TupleTableSlot *slot)
{
	ExprContext *context = node->ss.ps.ps_ExprContext;

	if (((ForeignScan *) node->ss.ps.plan)->scan.scanrelid > 0)
		return true;

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	iterate_scan(node);
	MemoryContextSwitchTo(caller);
	return !TupIsNull(slot);
}

void
restart_scan(ForeignScanState *node)
{
	end_job(node);
	((RunningScan *) node->fdw_state)->started = false;
}

void
end_scan(ForeignScanState *node)
{
	end_job(node);
}

Counters
scan_counters(const ForeignScanState *node)
{
	const RunningScan *scan = node->fdw_state;
	Counters counters = scan->counters;

	counters.indexes_used = list_copy(counters.indexes_used);
	if (scan->job != NULL && job_handle(scan->job) != NULL)
		counters_add_job(&counters, job_handle(scan->job));
	return counters;
}
