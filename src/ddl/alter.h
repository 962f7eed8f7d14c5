/*
 * ALTER TABLE and its relatives. PostgreSQL changes the catalogs; comparing a table with what it
 * was before then shows what to refuse, complete, validate or pass on to the stores, by whatever
 * route the change came.
 */
#pragma once

#include "access/tupdesc.h"

#include "store/table.h"

typedef struct TableBefore
{
	const Table *table;
	TupleDesc attributes;
} TableBefore;

/* For a table that the caller has locked. */
extern TableBefore *alter_remember(Oid relid);

/* `commands` are the statement's AlterTableCmds, as they were parsed. */
extern void alter_complete(const TableBefore *before, List *commands);
