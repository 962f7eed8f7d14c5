/* A table's star-trees, read from its options once, when it is described. */
#pragma once

#include "store/table.h"

extern void star_trees_init(void);

/* The text of the tree at that position of engine.star_trees. */
extern const char *star_tree_text(const Table *table, int tree);

/*
 * For a grouping above a scan of `attributes`. `expressions` is all their filters, keys
 * and aggregates, in which a Var stands for the attribute at position `varattno - 1`.
 */
extern OlapStarTreeUse star_trees_use(const Table *table, List *attributes, List *expressions);
