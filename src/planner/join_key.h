/*
 * Which equalities the engine can join on.
 */
#pragma once

#include "postgres.h"

#include "nodes/primnodes.h"

/* Two expressions that the engine finds equal just when the equality is true. */
typedef struct JoinKey
{
	Expr *input;
	Expr *side;
} JoinKey;

/* True if the engine compares the operands as they are, so that they are NULL only together. */
extern bool equality_needs_no_cast(const OpExpr *equality);

extern bool recognize_join_key(const OpExpr *equality, bool input_is_left, JoinKey *key);
