/* Restating `column operator query` as clauses of terms. */
#pragma once

#include "access/stratnum.h"

#include "terms/gin_class.h"

/* NULL if the index cannot narrow the rows. */
extern OlapSearch *gin_search(const GinClass *class, StrategyNumber strategy, Datum query,
							  Oid collation);
