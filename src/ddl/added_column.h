/* ADD COLUMN, without rewriting a segment. */
#pragma once

#include "nodes/pg_list.h"

/*
 * Gives the columns their ids, and the value that each has in the rows already stored.
 * `commands` are the statement's AlterTableCmds, as they were parsed.
 */
extern void added_columns_complete(Oid relid, List *attnums, List *commands);
