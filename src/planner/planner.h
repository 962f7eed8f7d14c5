/*
 * The entry points of query planning and execution.
 */
#pragma once

#include "postgres.h"

#include "foreign/fdwapi.h"

/* Fills the callbacks that plan, run and explain a scan. */
extern void planner_fill_routine(FdwRoutine *routine);

/* Installs the hooks that push down joins, grouping, sorting and limits. Called once, at load. */
extern void planner_install_hooks(void);
