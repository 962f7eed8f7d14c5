/*
 * Joins of what the engine yields, the input, with any other relation, the side.
 *
 * PostgreSQL's search offers each pair of relations. Of the ways to push a join relation down, the
 * cheapest hangs from its fdw_private, to be extended by later joins and stages, and competes as a
 * path with PostgreSQL's own.
 */
#pragma once

#include "postgres.h"

/* Called once, at load. */
extern void join_install_hook(void);
