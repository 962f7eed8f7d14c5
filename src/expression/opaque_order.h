/*
 * The order of intervals, char(n) and enums on their encoded values, for aggregates that must give
 * back a value and not its canonical form. Equal values are ordered by their bytes.
 */
#pragma once

#include "postgres.h"

#include "engine/olap_engine.h"

/*
 * For values that the engine can order, or whose canonical form keeps their order. NULL if the
 * engine needs no help. It lasts as long as the current memory context.
 */
extern const OlapCollation *olap_value_order(Oid type, Oid collation);
