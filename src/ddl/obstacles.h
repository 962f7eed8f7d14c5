/* What a heap table may have that an olap table cannot. */
#pragma once

#include "utils/relcache.h"

/* Raises an error that lists all that keeps the locked table from becoming an olap table. */
extern void refuse_obstacles(Relation relation);
