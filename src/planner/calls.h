/*
 * Building expressions. Casts are explicit, so that postgres_fdw spells them out for a shard.
 */
#pragma once

#include "postgres.h"

#include "nodes/primnodes.h"

#include "expression/nodes.h"

/* The extension's function or aggregate of that name and those argument types. */
extern Oid find_olap_function(const char *name, List *types);

/* For a function whose result type is not polymorphic, and which needs no collation. */
extern Expr *make_call(Oid function, List *arguments);
extern Expr *make_aggregate_call(Oid function, List *arguments);

/* PostgreSQL's operator of that name. */
extern Expr *make_operation(const char *name, Expr *left, Expr *right);
extern Expr *make_cast(Expr *value, Oid type);
extern Expr *make_bigint(int64 value);
extern Expr *make_coalesce(Expr *value, Expr *otherwise);

/* Does the node itself call a function that is not leakproof? Its arguments are not looked at. */
extern bool call_may_fail(Node *node);
