/* Which parts of an expression are columns of the engine operator that computes it. */
#pragma once

#include "nodes/pg_list.h"

/*
 * `find` is asked about each sub-expression, outermost first, and gives its input number or -1.
 * Above a scan the inputs are Vars; above a grouping, its keys and Aggrefs.
 */
typedef struct OlapInputs
{
	int (*find)(Node *node, void *context);
	void *context;
} OlapInputs;

/* Input i is whatever is equal() to item i of the list. */
extern OlapInputs olap_inputs_from_list(List *expressions);

/* False for what a tree walker meets that is no expression, such as a list of arguments. */
extern bool is_value_node(Node *node);

/* For any node that a tree walker meets: its input number, or -1. */
extern int input_number(OlapInputs inputs, Node *node);
