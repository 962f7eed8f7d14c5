/* Numerics that are sure to be integers, which the engine then need not hold as text. */
#pragma once

#include "expression/translator.h"

/* Sets whole_min and whole_max in the call for `node`, if that is made of fields of one column. */
extern void bound_whole_number(Node *node, OlapExpr *call);
