#include "postgres.h"

#include "store/origins.h"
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

static const OlapExpr *
allocate(OlapExpr expression)
{
	return memcpy(palloc(sizeof(OlapExpr)), &expression, sizeof(OlapExpr));
}

static OlapExprList
to_list(List *expressions)
{
	const OlapExpr **items = palloc(sizeof(OlapExpr *) * list_length(expressions));

	for (int i = 0; i < list_length(expressions); i++)
		items[i] = list_nth(expressions, i);
	return (OlapExprList){items, list_length(expressions)};
}

static void *
condition(OlapExpr head, List *arguments)
{
	OlapExprList list = to_list(arguments);

	head.type = OLAP_BOOL;
	head.args = list.items;
	head.arg_count = list.count;
	return (void *) allocate(head);
}

static void *
compare(int column, OlapComparison comparison, int64 value)
{
	OlapExpr input = {.kind = OLAP_EXPR_INPUT, .type = OLAP_INT64, .index = column};
	OlapExpr constant = {.kind = OLAP_EXPR_CONSTANT,
						 .type = OLAP_INT64,
						 .value = {.kind = OLAP_VALUE_INTEGER, .integer = value}};

	return condition((OlapExpr){.kind = OLAP_EXPR_COMPARE, .comparison = comparison},
					 list_make2((void *) allocate(input), (void *) allocate(constant)));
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

		alternatives = lappend(alternatives, condition((OlapExpr){.kind = OLAP_EXPR_AND}, bounds));
		first = Min(first, range->first);
		last = Max(last, range->last);
	}
	return to_list(list_make3(compare(SCANNED_OFFSET, OLAP_GREATER_EQUAL, first),
							  compare(SCANNED_OFFSET, OLAP_LESS_EQUAL, last),
							  condition((OlapExpr){.kind = OLAP_EXPR_OR}, alternatives)));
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

OriginScan *
origin_scan_begin(const Table *table, Snapshot snapshot, const SegmentList *list, List *ranges)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	OriginScan *scan = palloc0(sizeof(OriginScan));
	OlapPlan *plan = palloc0(sizeof(OlapPlan));
	OlapError error;

	scan->job = job;
	plan->kind = OLAP_PLAN_SCAN;
	plan->scan = (OlapScan){.table = origin_columns(table),
							.segments = list->segments,
							.segment_count = list->count,
							.filters = filters_for(ranges),
							.numbers_rows = true};
	MemoryContextSwitchTo(caller);

	segment_serve_reads(job, table, snapshot);
	job_start(job, olap_query_start(plan, &error), &error);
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

	*origin = (Origin){row[SCANNED_LOG].integer, row[SCANNED_OFFSET].integer};
	*place = row_place_of_number(row[SCANNED_NUMBER].integer);
	return true;
}

void
origin_scan_end(OriginScan *scan)
{
	job_destroy(scan->job);
}
