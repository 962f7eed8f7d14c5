/* What store/ remembers of a table beside its description, for as long as that is valid. */
#pragma once

#include "bridge/pin.h"
#include "store/stores.h"

typedef struct TableState
{
	Pinned pin;
	NameData store_names[STORE_KINDS];
	bool active;          /* committed header rows were seen in all stores */
	bool clock_is_ahead;  /* of every id in the segment list */
	Pinned *segment_list; /* the one last read, or NULL */
} TableState;

/* Raises an error if a column has no id yet, as in the middle of a restore. */
extern void table_require_column_ids(const Table *table);
