/* What a DDL statement has changed, and bringing the olap tables in line with that. */
#pragma once

#include "nodes/parsenodes.h"

typedef struct DroppedColumn
{
	Oid relid;
	char *name;
} DroppedColumn;

/* What one statement does, together with its subcommands and cascades. */
typedef struct Changes
{
	MemoryContext memory;
	const char *text;
	const struct Changes *outer; /* of the statement that is running this one, or NULL */
	Oid target;                  /* of an ALTER, or InvalidOid */
	List *commands;              /* its AlterTableCmds, as they were parsed */
	List *replacement;           /* those that PostgreSQL is to run instead, or NIL */
	List *altered;               /* a TableBefore for each olap table that it may reach */
	List *created;               /* the OIDs of relations */
	List *dropped_columns;
} Changes;

/* The first of that type, or NULL. */
extern AlterTableCmd *find_command(List *commands, AlterTableType type);

/* After PostgreSQL has run the statement. Raises an error if a table cannot follow it. */
extern void changes_complete(const Changes *changes, Node *statement);
