/* Dropping the tombstones that are older than tombstone_retention or, without that, retention. */
#pragma once

#include "store/table.h"

/* The caller holds the table's turn. */
extern void tombstones_expire_all(const Table *table);

/*
 * For background work: starts at a random tombstone, and stops once it has met a fixed number that
 * stay. So it drops more the more have expired. It takes the turn if there are any.
 */
extern void tombstones_expire_some(const Table *table);
