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
	List *commands;    /* the AlterTableCmds that are run on it since, as they were parsed */
	List *conversions; /* private to retype.c */
	List *rewritten;   /* the numbers of the attributes whose new types need new bytes */
	/* TargetEntries of the added columns: with one value in all old rows, or one for each. */
	List *constant;
	List *computed;
} TableBefore;

/* For a table that the caller has locked. */
extern TableBefore *alter_remember(Oid relid, List *commands);

extern void alter_complete(TableBefore *before);
