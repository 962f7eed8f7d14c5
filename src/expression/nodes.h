/* Small things about PostgreSQL's expression trees. */
#pragma once

#include "nodes/primnodes.h"

/* False for what a tree walker meets that is no expression, such as a list of arguments. */
extern bool is_value_node(Node *node);

/* CASE WHEN condition THEN value ELSE otherwise END */
extern Expr *make_choice(Expr *condition, Expr *value, Expr *otherwise);

/* The value, or NULL where `guard` is NULL. */
extern Expr *make_null_unless(Expr *guard, Expr *value);
