/* The rows of the chunk store that belong to no segment: `kind` stands in place of its id. */
#pragma once

#include "storage/itemptr.h"
#include "utils/relcache.h"

extern void insert_numbered(Relation store, int64 kind, int64 number, Datum data,
							CommandId command);
/* These are for the holder of the table's turn. */
extern void delete_numbered(Relation store, int64 kind, int64 number);
extern void delete_at(Relation store, ItemPointer place);
