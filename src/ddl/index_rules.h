/* Which indexes a column may ask for. */
#pragma once

#include "store/table.h"

#define NATIVE_TYPES                                                                               \
	"a boolean, integer, float, numeric, date, timestamp, timestamptz, text, varchar or uuid"

/* Raises an error for an index that the column at this position cannot have. */
extern void index_rules_check(const Table *table, int position);
