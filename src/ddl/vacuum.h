/* VACUUM of an olap table, which PostgreSQL would skip, is VACUUM of its stores. */
#pragma once

#include "nodes/plannodes.h"

/* The PlannedStmts to run in place of a VacuumStmt, in order. */
extern List *vacuum_statements(PlannedStmt *plan);
