#include "postgres.h"

#include "store/origins.h"
#include "store/plain_expr.h"
#include "store/segments.h"

/* The columns of the scan. */
enum
{
	SCANNED_LOG,
	SCANNED_OFFSET,
	SCANNED_NUMBER,
};

struct OriginScan
{
	Job *job;
	const OlapRows *rows;
	size_t position; /* of the next in `rows` */
};

/* A finder reads so many rows at a time. */
#define BLOCK_ROWS 512

struct OriginFinder
{
	const Table *table;
	Snapshot snapshot;
	const SegmentList *list;
	RowPlace first; /* of the block */
	Origin block[BLOCK_ROWS];
};

static OlapExpr *
compare(int column, OlapComparison comparison, int64 value)
{
	return plain_comparison(plain_input(OLAP_INT64, column), comparison, value);
}

/* The outer bounds come first: they prune whole segments and pages. */
static OlapExprList
filters_for(List *ranges)
{
	int64 first = PG_INT64_MAX;
	int64 last = PG_INT64_MIN;
	List *alternatives = NIL;
	ListCell *cell;

	foreach(cell, ranges)
	{
		const OriginRange *range = lfirst(cell);
		List *bounds = list_make3(compare(SCANNED_LOG, OLAP_EQUAL, range->log),
								  compare(SCANNED_OFFSET, OLAP_GREATER_EQUAL, range->first),
								  compare(SCANNED_OFFSET, OLAP_LESS_EQUAL, range->last));

		alternatives = lappend(alternatives, plain_condition(OLAP_EXPR_AND, bounds));
		first = Min(first, range->first);
		last = Max(last, range->last);
	}
	return plain_list(list_make3(compare(SCANNED_OFFSET, OLAP_GREATER_EQUAL, first),
								 compare(SCANNED_OFFSET, OLAP_LESS_EQUAL, last),
								 plain_condition(OLAP_EXPR_OR, alternatives)));
}

static const OlapTable *
origin_columns(const Table *table)
{
	OlapTable *part = table_with_columns(table, NULL, 0);
	OlapColumn *columns = palloc(sizeof(OlapColumn) * SCANNED_NUMBER);

	columns[SCANNED_LOG] = table->stored.columns[table->hidden[HIDDEN_ORIGIN_LOG]];
	columns[SCANNED_OFFSET] = table->stored.columns[table->hidden[HIDDEN_ORIGIN_OFFSET]];
	part->columns = columns;
	part->column_count = SCANNED_NUMBER;
	return part;
}

/* The plan's scan is to be completed in the job's memory. */
static OriginScan *
create_scan(const Table *table, Snapshot snapshot, OlapPlan **plan)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	OriginScan *scan = palloc0(sizeof(OriginScan));

	scan->job = job;
	*plan = palloc(sizeof(OlapPlan));
	**plan = (OlapPlan){.kind = OLAP_PLAN_SCAN,
						.scan = {.table = origin_columns(table), .numbers_rows = true}};
	MemoryContextSwitchTo(caller);
	segment_serve_reads(job, table, snapshot);
	return scan;
}

OriginScan *
origin_scan_begin(const Table *table, Snapshot snapshot, const SegmentList *list, List *ranges)
{
	OlapPlan *plan;
	OriginScan *scan = create_scan(table, snapshot, &plan);
	MemoryContext caller = MemoryContextSwitchTo(job_memory(scan->job));
	OlapError error;

	plan->scan.segments = list->segments;
	plan->scan.segment_count = list->count;
	plan->scan.filters = filters_for(ranges);
	MemoryContextSwitchTo(caller);
	job_start(scan->job, olap_query_start(plan, &error), &error);
	return scan;
}

bool
origin_scan_next(OriginScan *scan, Origin *origin, RowPlace *place)
{
	while (scan->rows == NULL || scan->position == scan->rows->row_count)
	{
		scan->position = 0;
		if ((scan->rows = job_next_rows(scan->job)) == NULL)
			return false;
	}

	const OlapValue *row = scan->rows->values + scan->position++ * scan->rows->column_count;

	*origin = row[SCANNED_LOG].kind == OLAP_VALUE_NULL
				  ? (Origin){0}
				  : (Origin){row[SCANNED_LOG].integer, row[SCANNED_OFFSET].integer};
	*place = row_place_of_number(row[SCANNED_NUMBER].integer);
	return true;
}

void
origin_scan_end(OriginScan *scan)
{
	job_destroy(scan->job);
}

/* With a key, a message that is read again finds its row by that. */
OriginFinder *
origin_finder_create(const Table *table, Snapshot snapshot, const SegmentList *list)
{
	if (table->hidden[HIDDEN_ORIGIN_LOG] < 0 || table->key != NULL)
		return NULL;

	OriginFinder *finder = palloc(sizeof(OriginFinder));

	*finder = (OriginFinder){table, snapshot, list, .first.position = -1};
	return finder;
}

static void
read_block(OriginFinder *finder, RowPlace first)
{
	OlapPlan *input;
	OriginScan *scan = create_scan(finder->table, finder->snapshot, &input);
	MemoryContext memory = job_memory(scan->job);
	OlapSegment *whole = MemoryContextAlloc(memory, sizeof(OlapSegment));
	OlapPlan *plan = MemoryContextAlloc(memory, sizeof(OlapPlan));
	int64 *rows = MemoryContextAlloc(memory, sizeof(int64) * BLOCK_ROWS);
	OlapError error;
	Origin origin;
	RowPlace place;

	*whole = finder->list->segments[first.position];
	whole->deleted = (OlapBytes){0};
	input->scan.segments = whole;
	input->scan.segment_count = 1;
	for (int i = 0; i < BLOCK_ROWS; i++)
		rows[i] = first.row + i;
	*plan = (OlapPlan){.kind = OLAP_PLAN_SAMPLE, .input = input, .sample = {rows, BLOCK_ROWS}};
	job_start(scan->job, olap_query_start(plan, &error), &error);
	while (origin_scan_next(scan, &origin, &place))
		finder->block[place.row % BLOCK_ROWS] = origin;
	origin_scan_end(scan);
	finder->first = first;
}

const Origin *
origin_find(OriginFinder *finder, RowPlace place)
{
	RowPlace first = {place.position, place.row - place.row % BLOCK_ROWS};
	const Origin *origin = &finder->block[place.row % BLOCK_ROWS];

	if (first.position != finder->first.position || first.row != finder->first.row)
		read_block(finder, first);
	return origin->log != 0 ? origin : NULL;
}
