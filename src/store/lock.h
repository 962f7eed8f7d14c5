/* Locks on a table that conflict with no lock of PostgreSQL's, held to the transaction's end. */
#pragma once

#include "store/table.h"

typedef enum TableLock
{
	TABLE_LOCK_TURN,
	TABLE_LOCK_ACTIVATION,
	TABLE_LOCK_STREAM,
} TableLock;

/* Without `wait`, returns false if another transaction has it. */
extern bool table_lock(const Table *table, TableLock lock, bool wait);

/*
 * For a statement that reaches a table through its parent, before it takes any table's turn. Rows
 * arrive at keyed partitions in any order, so such statements would otherwise deadlock.
 */
extern void parent_take_turn(const Table *table);

/* By a session or a prepared transaction, that is, and not by a background worker. */
extern bool table_lock_is_held_by_user(const Table *table, TableLock lock);
