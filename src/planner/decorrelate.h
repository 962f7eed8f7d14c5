/*
 * Turns a condition that aggregates an olap table again for each row into a join:
 *
 *     WHERE x < (SELECT 0.2 * avg(v) FROM t WHERE t.k = key)
 *     FROM ..., (SELECT k, avg(v) FROM t GROUP BY k) s WHERE x < 0.2 * s.avg AND s.k = key
 *
 * Starting the engine costs far more than descending a B-tree, while the join's keys lead one scan
 * to the same rows.
 */
#pragma once

#include "postgres.h"

/* Called once, at load. */
extern void decorrelate_install_hook(void);
