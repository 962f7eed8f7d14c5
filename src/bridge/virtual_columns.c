#include "postgres.h"

#include "access/relation.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/virtual_columns.h"

#if PG_VERSION_NUM >= 180000
bool
column_is_virtual(Oid relid, AttrNumber attnum)
{
	return get_attgenerated(relid, attnum) == ATTRIBUTE_GENERATED_VIRTUAL;
}

bool
has_virtual_columns(Oid relid)
{
	Relation relation = relation_open(relid, NoLock);
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;
	bool found = constraints != NULL && constraints->has_generated_virtual;

	relation_close(relation, NoLock);
	return found;
}

Node *
expand_virtual_columns(Node *expression, Relation relation)
{
	return expand_generated_columns_in_expr(expression, relation, 1);
}
#else
bool
column_is_virtual(Oid relid, AttrNumber attnum)
{
	return false;
}

bool
has_virtual_columns(Oid relid)
{
	return false;
}

Node *
expand_virtual_columns(Node *expression, Relation relation)
{
	return expression;
}
#endif
