/* Bounds on a time column that follow from a condition on functions of it, so that a scan prunes.
 */
#pragma once

#include "expression/translator.h"

/*
 * OlapExprs that hold for every row on which the prepared condition is true or raises an error.
 * They may be loose. NIL if there are none, or if the condition is on the bare column already.
 */
extern List *implied_bounds(OlapTranslator *translator, Node *condition);
