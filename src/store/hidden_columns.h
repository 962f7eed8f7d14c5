/* The bigint columns that segments store behind the user's, and that no query sees. */
#pragma once

#include "engine/olap_engine.h"

/* Segments store these numbers: never change one. */
typedef enum HiddenColumn
{
	HIDDEN_KEY_HASH,      /* with a key: see OLAP_KEY_HASH_COLUMN */
	HIDDEN_LOG_POSITION,  /* with a key and change events: where the source's log has the row */
	HIDDEN_ARRIVAL,       /* with a key and a topic: see writer_reserve_arrival() */
	HIDDEN_ORIGIN_LOG,    /* with a topic: the partition that the row came from */
	HIDDEN_ORIGIN_OFFSET, /* and its message */
	HIDDEN_COLUMNS,
} HiddenColumn;

struct Table;

/* Fills in `stored` and `hidden` of a description that is otherwise complete. */
extern void hidden_columns_describe(struct Table *table);
