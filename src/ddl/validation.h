/* Checking stored rows against new constraints, which PostgreSQL skips for foreign tables. */
#pragma once

#include "store/table.h"

typedef struct Validation
{
	List *not_null;  /* attribute numbers */
	List *in_domain; /* numbers of attributes whose domain's constraints must hold */
	List *checks;    /* ConstrCheck pointers */
	bool bound;      /* the partition's */
} Validation;

/* Raises the error that a heap table would. The caller has locked out writers. */
extern void validate_rows(Oid relid, const Validation *validation);

/* The olap tables at or below a partition against their bounds; nothing for InvalidOid. */
extern void validate_partition(Oid relid);

/* Whether any transaction has committed rows, or this one has written some. */
extern bool table_has_rows(const Table *table);
