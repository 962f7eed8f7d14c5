/* What a query does with a table's columns, without any of its values. */
#pragma once

#include "access/attnum.h"
#include "nodes/pg_list.h"

#include "engine/olap_engine.h"

typedef enum ColumnUse
{
	USE_EQUAL,
	USE_RANGE,
	USE_OTHER_FILTER,
	USE_JOIN,
	USE_TEXT,
	USE_TRIGRAM,
	USE_JSON,
	USE_GEO,
	USE_ELEMENTS,
	/* The rest are noted only for a grouping that a star-tree could answer. */
	USE_GROUP,
	USE_GROUP_BY_HOUR,
	USE_GROUP_BY_DAY,
	USE_COUNT,
	USE_SUM,
	USE_MIN,
	USE_MAX,
	USE_DISTINCT_SKETCH,
} ColumnUse;

extern const char *const column_use_names[];

#define MAX_SHAPE_USES 24

typedef struct UsedColumn
{
	AttrNumber attnum;
	int16 use;
} UsedColumn;

/* It has no padding, and its unused entries are zero. */
typedef struct QueryShape
{
	Oid database;
	Oid relid;
	int16 fits_star_tree;
	int16 count;
	UsedColumn uses[MAX_SHAPE_USES]; /* in order, each once */
} QueryShape;

/* `attributes` has the number of each of the scan's columns. */
extern void query_shape_describe(QueryShape *shape, const OlapPlan *root, List *attributes);
