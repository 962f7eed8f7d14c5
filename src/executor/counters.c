#include "executor/counters.h"

#include "bridge/error.h"

static const char *const prune_cause_names[OLAP_PRUNE_CAUSES] = {
	[OLAP_PRUNED_BY_TIME] = "time",           [OLAP_PRUNED_BY_MIN_MAX] = "min_max",
	[OLAP_PRUNED_BY_PARTITION] = "partition", [OLAP_PRUNED_BY_DICTIONARY] = "dictionary",
	[OLAP_PRUNED_BY_BLOOM] = "bloom",         [OLAP_PRUNED_BY_LIMIT] = "limit",
};

static void
add_index(Counters *counters, const char *name)
{
	ListCell *cell;

	foreach(cell, counters->indexes_used)
	{
		if (strcmp(lfirst(cell), name) == 0)
			return;
	}
	counters->indexes_used = lappend(counters->indexes_used, pstrdup(name));
}

void
counters_add_job(Counters *counters, OlapJob *job)
{
	OlapQueryStats *totals = &counters->totals;
	OlapQueryStats stats;
	OlapError error;

	if (!olap_query_stats(job, &stats, &error))
		raise_engine_error(&error);
	totals->segments_total += stats.segments_total;
	for (int cause = 0; cause < OLAP_PRUNE_CAUSES; cause++)
		totals->segments_pruned[cause] += stats.segments_pruned[cause];
	totals->segments_matched += stats.segments_matched;
	totals->star_tree_segments += stats.star_tree_segments;
	totals->star_tree_records += stats.star_tree_records;
	totals->pages_skipped += stats.pages_skipped;
	totals->entries_in_filter += stats.entries_in_filter;
	totals->entries_after_filter += stats.entries_after_filter;
	totals->encoded_bytes += stats.encoded_bytes;
	totals->threads = Max(totals->threads, stats.threads);
	totals->peak_memory = Max(totals->peak_memory, stats.peak_memory);
	totals->spilled_bytes += stats.spilled_bytes;
	for (int i = 0; i < stats.indexes_used_count; i++)
		add_index(counters, stats.indexes_used[i]);
}

void
explain_list(const char *label, List *items, ExplainState *explain)
{
	if (items == NIL && explain->format == EXPLAIN_FORMAT_TEXT)
		ExplainPropertyText(label, "none", explain);
	else
		ExplainPropertyList(label, items, explain);
}

static void
explain_pruning(const int64_t *pruned, ExplainState *explain)
{
	List *causes = NIL;
	int64 total = 0;

	for (int cause = 0; cause < OLAP_PRUNE_CAUSES; cause++)
	{
		total += pruned[cause];
		if (pruned[cause] > 0)
			causes = lappend(causes,
							 psprintf("%s=" INT64_FORMAT, prune_cause_names[cause], pruned[cause]));
	}
	ExplainPropertyInteger("Segments Pruned", NULL, total, explain);
	if (explain->format == EXPLAIN_FORMAT_TEXT)
	{
		explain_list("Pruned By", causes, explain);
		return;
	}
	ExplainOpenGroup("Pruned-By", "Pruned By", true, explain);
	for (int cause = 0; cause < OLAP_PRUNE_CAUSES; cause++)
		ExplainPropertyInteger(prune_cause_names[cause], NULL, pruned[cause], explain);
	ExplainCloseGroup("Pruned-By", "Pruned By", true, explain);
}

static void
explain_kilobytes(const char *label, int64 bytes, ExplainState *explain)
{
	ExplainPropertyInteger(label, "kB", (bytes + 1023) / 1024, explain);
}

void
counters_explain(const Counters *counters, ExplainState *explain)
{
	const OlapQueryStats *totals = &counters->totals;

	explain_list("Indexes Used", counters->indexes_used, explain);
	ExplainPropertyInteger("Segments Total", NULL, totals->segments_total, explain);
	explain_pruning(totals->segments_pruned, explain);
	ExplainPropertyInteger("Segments Matched", NULL, totals->segments_matched, explain);
	if (totals->star_tree_segments > 0)
	{
		ExplainPropertyInteger("Star-Tree Segments", NULL, totals->star_tree_segments, explain);
		ExplainPropertyInteger("Star-Tree Records", NULL, totals->star_tree_records, explain);
	}
	ExplainPropertyInteger("Pages Skipped", NULL, totals->pages_skipped, explain);
	ExplainPropertyInteger("Entries Scanned In Filter", NULL, totals->entries_in_filter, explain);
	ExplainPropertyInteger("Entries Scanned After Filter", NULL, totals->entries_after_filter,
						   explain);
	ExplainPropertyInteger("Encoded Bytes Read", NULL, totals->encoded_bytes, explain);
	ExplainPropertyInteger("Threads", NULL, totals->threads, explain);
	explain_kilobytes("Peak Memory", totals->peak_memory, explain);
	explain_kilobytes("Spilled", totals->spilled_bytes, explain);
}
