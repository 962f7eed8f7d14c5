/* The olap tables that an ALTER of some relation can change. */
#pragma once

#include "nodes/primnodes.h"
#include "storage/lockdefs.h"

/* Whether the relation is an olap table or has one below it. Takes no lock. */
extern bool reaches_olap_table(Oid relid);

/*
 * The OIDs of the olap tables among the named relation and, with `recurse`, those that take their
 * columns from it. Takes the locks that the statement is about to take, after the same check of
 * ownership. Sets `target` to the named relation, or to InvalidOid.
 */
extern List *lock_olap_targets(RangeVar *name, LOCKMODE lock, bool recurse, Oid *target);
