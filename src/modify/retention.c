#include "postgres.h"

#include <ctype.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/error.h"
#include "modify/deleter.h"
#include "modify/retention.h"
#include "store/options.h"
#include "store/plain_expr.h"
#include "store/segments.h"

/* A search for the expired rows, which deletes them if it has a deleter. */
typedef struct Search
{
	const Table *table;
	Snapshot snapshot;
	const SegmentList *list;
	Deleter *deleter;
	int64 row_count;
} Search;

static bool
has_bare_m(const char *text)
{
	for (const char *c = text; *c != '\0'; c++)
	{
		if (pg_ascii_tolower(*c) == 'm' && !isalpha((unsigned char) c[1]) &&
			(c == text || !isalpha((unsigned char) c[-1])))
			return true;
	}
	return false;
}

/* A misread retention destroys data: as intervals, '13m' and '1 day 12' are minutes and seconds. */
void
retention_check(const char *name, const char *value)
{
	const char *text = option_trim(value);

	if (text[0] == '\0' || !isalpha((unsigned char) text[strlen(text) - 1]) || has_bare_m(text))
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Spell out the unit, as in '400 days' or '13 months'.")));
	option_parse_duration(name, value);
}

TimestampTz
retention_start(const char *retention)
{
	Datum span =
		option_parse_with("retention", interval_in, CStringGetDatum(option_trim(retention)));

	return DatumGetTimestampTz(DirectFunctionCall2(
		timestamptz_mi_interval, TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()), span));
}

/* The same in the time column's type. */
static int64
find_cutoff(const Table *table, const char *retention)
{
	OlapType type = table->engine.columns[table->engine.time_column].type;
	const char *zone = option_find(table->options, "time_zone");
	Datum cutoff = TimestampTzGetDatum(retention_start(retention));

	if (type == OLAP_TIMESTAMPTZ)
		return DatumGetTimestampTz(cutoff);
	cutoff = DirectFunctionCall2(
		timestamptz_zone, CStringGetTextDatum(zone != NULL ? option_trim(zone) : "UTC"), cutoff);
	return type == OLAP_DATE ? DatumGetDateADT(DirectFunctionCall1(timestamp_date, cutoff))
							 : DatumGetTimestamp(cutoff);
}

static bool *
find_covered(OlapScan scan, const OlapExpr *filter)
{
	bool *covered = palloc(scan.segment_count * sizeof(bool));
	OlapError error;

	scan.filters = (OlapExprList){&filter, 1};
	if (!olap_scan_coverage(&scan, covered, &error))
		raise_engine_error(&error);
	return covered;
}

static void
search_segment(Search *search, OlapScan scan, int position)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	OlapPlan *input = palloc(sizeof(OlapPlan));
	OlapPlan *plan = palloc(sizeof(OlapPlan));
	const OlapRows *rows;
	OlapError error;

	scan.segments += position;
	scan.segment_count = 1;
	scan.numbers_rows = true;
	*input = (OlapPlan){.kind = OLAP_PLAN_SCAN, .scan = scan};
	*plan = (OlapPlan){.kind = OLAP_PLAN_PROJECT,
					   .input = input,
					   .expressions = plain_list(list_make1(plain_input(OLAP_INT64, 1)))};
	MemoryContextSwitchTo(caller);

	segment_serve_reads(job, search->table, search->snapshot);
	job_start(job, olap_query_start(plan, &error), &error);
	while ((rows = job_next_rows(job)) != NULL)
	{
		search->row_count += (int64) rows->row_count;
		for (size_t i = 0; search->deleter != NULL && i < rows->row_count; i++)
			deleter_delete_row(
				search->deleter,
				(RowPlace){position, row_place_of_number(rows->values[i].integer).row});
	}
	job_destroy(job);
}

static void
search_table(Search *search, const char *retention, Expiry expiry)
{
	const Table *table = search->table;
	const SegmentList *list = search->list;
	OlapType type = table->engine.columns[table->engine.time_column].type;
	OlapExpr *time = plain_input(type, 0);
	OlapExpr *is_old = plain_comparison(time, OLAP_LESS, find_cutoff(table, retention));
	OlapExpr *is_null = plain_condition(OLAP_EXPR_IS_NULL, list_make1(time));
	OlapScan scan = {
		.table = table_with_columns(table, &table->columns[table->engine.time_column].attnum, 1),
		.segments = list->segments,
		.segment_count = list->count,
		.filters = plain_list(list_make1(is_old)),
		.use_indexes = true,
	};
	const bool *all_old = find_covered(scan, is_old);
	/* A NULL time never expires, but must not keep the rest of its segment for ever. */
	const bool *none_new =
		find_covered(scan, plain_condition(OLAP_EXPR_OR, list_make2(is_old, is_null)));

	for (int i = 0; i < list->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (all_old[i])
			search->row_count += search->deleter != NULL
									 ? deleter_delete_segment(search->deleter, i)
									 : list->infos[i].row_count - list->infos[i].deleted_rows;
		else if (none_new[i] || expiry == EXPIRE_ROWS)
			search_segment(search, scan, i);
	}
}

static const char *
retention_of(const Table *table)
{
	return table->engine.time_column >= 0 ? option_find(table->options, "retention") : NULL;
}

int64
retention_count(const Table *table, Snapshot snapshot, Expiry expiry)
{
	if (retention_of(table) == NULL)
		return 0;

	Search search = {table, snapshot, segment_list_read(table, snapshot)};

	search_table(&search, retention_of(table), expiry);
	return search.row_count;
}

int64
retention_apply(Relation relation, Expiry expiry)
{
	Search search = {table_describe(relation), GetActiveSnapshot()};

	if (retention_of(search.table) == NULL)
		return 0;
	search.deleter = deleter_open(relation, search.snapshot, GetCurrentCommandId(true));
	search.list = deleter_list(search.deleter);
	search_table(&search, retention_of(search.table), expiry);
	deleter_close(search.deleter);
	CommandCounterIncrement();
	return search.row_count;
}
