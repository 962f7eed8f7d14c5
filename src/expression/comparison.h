/* Comparisons, with any constant on the right. */
#pragma once

#include "utils/array.h"

#include "expression/translator.h"

typedef struct Comparison
{
	OlapComparison kind;
	Node *left;
	Node *right;
} Comparison;

/* False unless the node is one of the six built-in operators, of any types. */
extern bool recognize_comparison(Node *node, Comparison *comparison);

/* Whether the engine compares values of the two types as PostgreSQL does. */
extern bool can_pair(Oid left, Oid right, OlapComparison comparison, Oid collation);

/* The argument of a built-in cast to a wider number that changes no value; else the node. */
extern Node *strip_exact_cast(Node *node);

/* The array's elements, of any number of dimensions. */
extern OlapValue *encode_elements(ArrayType *array, int *count);

/* translate_natively() for `node`, a comparison of two types that the engine cannot pair. */
extern OlapExpr *translate_across_types(OlapTranslator *translator, Node *node,
										Comparison comparison);

/* For a numeric or a float: its floor, and whether that is all. False if it has no such floor. */
extern bool floor_of_number(const OlapValue *number, int64 *result, bool *is_whole);
