/* Adding rows to the segment list. Their ids ascend with time, also across restarts and restores.
 */
#pragma once

#include "store/table.h"

extern void list_ids_init(void);

/* An id for one list_row_insert(), which may come much later in the transaction. */
extern int64 list_id_reserve(const Table *table);

/* `values` and `nulls` are by SegmentColumn. */
extern void list_row_insert(const Table *table, Datum *values, bool *nulls, CommandId command);

/* An id such that every lower one is in the list's index by now, or never will be. */
extern int64 list_ids_settled(const Table *table);
