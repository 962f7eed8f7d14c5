/*
 * percentile_cont(ARRAY[0.5, 0.9]) and its like, as one aggregate for each fraction.
 */
#pragma once

#include "postgres.h"

#include "nodes/primnodes.h"

/* The Aggrefs for the call's fractions; NIL for any other call, or one that cannot be split. */
extern List *split_percentiles(const Aggref *call);

/* For a call that can be split: its result, as an expression of those Aggrefs. */
extern Expr *assemble_percentiles(const Aggref *call);
