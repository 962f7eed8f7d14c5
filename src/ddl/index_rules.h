/* Which indexes a column may ask for. */
#pragma once

#include "store/table.h"

/* Raises an error for an index that the column at this position cannot have. */
extern void index_rules_check(const Table *table, int position);
