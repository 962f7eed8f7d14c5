/* Working on a table with no more rights than its owner has. */
#pragma once

#include "store/table.h"

/*
 * Defaults, constraints and input functions are the owner's code, and must not run as superuser.
 * Settings that the work changes are restored.
 */
extern void work_as_owner(Relation relation, const Table *table,
						  void (*work)(void *state, Relation, const Table *), void *state);
