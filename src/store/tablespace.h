/*
 * Where the stores are. The option only says where to put them: a tablespace can be renamed, and a
 * restore can leave tablespaces out, so it is looked up when it is set and not again.
 */
#pragma once

#include "store/table.h"

#define OPTION_TABLESPACE "tablespace"

/* For a new store: that of the segment list, else the one that the table's option names. */
extern Oid stores_tablespace(const Table *table);

/*
 * Moves the stores to where the option says, if the user may create tables there. Needs an
 * AccessExclusiveLock on the table.
 */
extern void stores_move(const Table *table);
