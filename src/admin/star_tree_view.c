/* The rows of olap.star_trees. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "admin/visibility.h"
#include "bridge/error.h"
#include "star/trees.h"
#include "store/segment_list.h"

PG_FUNCTION_INFO_V1(olap_list_star_trees);

enum
{
	COLUMN_TABLE,
	COLUMN_TREE,
	COLUMN_SEGMENT,
	COLUMN_STATE,
	COLUMN_REASON,
	COLUMN_DIMENSIONS,
	COLUMN_RECORDS,
	COLUMN_NODES,
	COLUMN_STORED_BYTES,
	COLUMN_DEFINITION,
	COLUMN_COUNT,
};

static const char *
reason_for(uint32 outcome, bool sealed)
{
	switch (outcome)
	{
		case OLAP_STAR_TREE_PENDING:
			return sealed ? "the segment is older than the definition" : "the segment is open";
		case OLAP_STAR_TREE_TOO_FINE:
			return "the dimensions have more than half as many combinations as there are rows";
		case OLAP_STAR_TREE_TOO_LARGE:
			return "the tree would be larger than the rows: raise star_tree_leaf_rows";
		case OLAP_STAR_TREE_OUT_OF_MEMORY:
			return "building it needed more than olap.query_memory";
		default:
			return "a dimension or a sum raised an error for one of the rows";
	}
}

static void
add_tree(ReturnSetInfo *result, const Table *table, int tree, const SegmentList *list, int segment)
{
	OlapStarTreeSummary summary;
	OlapError error;

	if (!olap_segment_star_tree(&table->engine, &list->segments[segment], tree, &summary, &error))
		raise_engine_error(&error);

	bool built = summary.outcome == OLAP_STAR_TREE_BUILT;
	const char *unbuilt = summary.outcome == OLAP_STAR_TREE_PENDING ? "pending" : "skipped";
	Datum values[COLUMN_COUNT] = {
		[COLUMN_TABLE] = ObjectIdGetDatum(table->relid),
		[COLUMN_TREE] = Int32GetDatum(tree + 1),
		[COLUMN_SEGMENT] = Int64GetDatum(list->segments[segment].id),
		[COLUMN_STATE] = CStringGetTextDatum(built ? "built" : unbuilt),
		[COLUMN_REASON] =
			CStringGetTextDatum(reason_for(summary.outcome, list->infos[segment].sealed)),
		[COLUMN_DIMENSIONS] = Int32GetDatum(summary.dimension_count),
		[COLUMN_RECORDS] = Int64GetDatum(summary.record_count),
		[COLUMN_NODES] = Int64GetDatum(summary.node_count),
		[COLUMN_STORED_BYTES] = Int64GetDatum(summary.stored_bytes),
		[COLUMN_DEFINITION] = CStringGetTextDatum(star_tree_text(table, tree)),
	};
	bool nulls[COLUMN_COUNT] = {[COLUMN_REASON] = built};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	pfree(DatumGetPointer(values[COLUMN_DEFINITION]));
}

static void
add_trees(ReturnSetInfo *result, Relation relation, const Table *table)
{
	for (int tree = 0; tree < table->engine.star_tree_count; tree++)
	{
		const SegmentList *list = segment_list_read(table, GetActiveSnapshot());

		for (int segment = 0; segment < list->count; segment++)
		{
			CHECK_FOR_INTERRUPTS();
			add_tree(result, table, tree, list, segment);
		}
	}
}

Datum
olap_list_star_trees(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_trees);
}
