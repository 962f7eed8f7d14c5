/*
 * The virtual generated columns of PostgreSQL 18. They are stored as NULL, and a query has their
 * expressions in their place by the time it is planned. Earlier versions have none.
 */
#pragma once

#include "access/attnum.h"
#include "nodes/nodes.h"
#include "utils/relcache.h"

extern bool column_is_virtual(Oid relid, AttrNumber attnum);
/* For a relation that the caller has locked. */
extern bool has_virtual_columns(Oid relid);
/* In an expression whose Vars have the varno 1. */
extern Node *expand_virtual_columns(Node *expression, Relation relation);
