#include "postgres.h"

#include "expression/inputs.h"

static int
find_in_list(Node *node, void *context)
{
	ListCell *cell;

	foreach(cell, (List *) context)
	{
		if (equal(node, lfirst(cell)))
			return foreach_current_index(cell);
	}
	return -1;
}

OlapInputs
olap_inputs_from_list(List *expressions)
{
	return (OlapInputs){find_in_list, expressions};
}

bool
is_value_node(Node *node)
{
	return node != NULL && !IsA(node, List) && !IsA(node, CaseWhen);
}

int
input_number(OlapInputs inputs, Node *node)
{
	return is_value_node(node) ? inputs.find(node, inputs.context) : -1;
}
