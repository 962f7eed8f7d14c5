#include "planner/comparison.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "expression/canonical.h"
#include "expression/collation.h"

static const char *
refuse_values(const char *verb, const Node *key)
{
	Oid collation = exprCollation(key);

	if (OidIsValid(collation) && !olap_collation_is_supported(collation))
		return psprintf("the engine cannot %s text in collation %s", verb,
						quote_identifier(get_collation_name(collation)));
	return psprintf("the engine cannot %s values of type %s", verb, format_type_be(exprType(key)));
}

bool
is_groupable(const Node *key)
{
	return olap_equality_is_supported(exprType(key), exprTypmod(key), exprCollation(key)) ||
		   canonical_keeps_equality(exprType(key), exprCollation(key));
}

const char *
equality_refusal(const Expr *key, const SortGroupClause *clause)
{
	const Node *node = (const Node *) key;

	if (!is_groupable(node))
		return refuse_values("group", node);
	if (clause->eqop != lookup_type_cache(exprType(node), TYPECACHE_EQ_OPR)->eq_opr)
		return "it groups by an operator other than =";
	return NULL;
}

const char *
default_order_refusal(const Expr *key)
{
	const Node *node = (const Node *) key;

	return olap_order_is_supported(exprType(node), exprCollation(node)) ||
				   canonical_keeps_order(exprType(node), exprCollation(node))
			   ? NULL
			   : refuse_values("order", node);
}

const char *
order_refusal(const Expr *key, const SortGroupClause *clause)
{
	const TypeCacheEntry *operators =
		lookup_type_cache(exprType((const Node *) key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	if (clause->sortop != operators->lt_opr && clause->sortop != operators->gt_opr)
		return "it orders by an operator other than < or >";
	return default_order_refusal(key);
}
