/* ADD COLUMN, without rewriting a segment. */
#pragma once

#include "store/table.h"

/*
 * Gives the column its id, and the value that it has in the rows that `before` already had.
 * `commands` are the statement's AlterTableCmds, as they were parsed.
 */
extern void added_column_complete(const Table *before, AttrNumber attnum, List *commands);
