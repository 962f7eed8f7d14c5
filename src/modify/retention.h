/* Removing the rows whose time_column is older than the table's retention. */
#pragma once

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "store/table.h"

typedef enum Expiry
{
	EXPIRE_SEGMENTS, /* only from segments that have no later time */
	EXPIRE_ROWS,
} Expiry;

/* Raises an error unless the value is a valid retention. */
extern void retention_check(const char *name, const char *value);

/* The earliest time that a valid retention keeps. Months are the calendar's. */
extern TimestampTz retention_start(const char *retention);

/* 0 for a table without a retention. */
extern int64 retention_count(const Table *table, Snapshot snapshot, Expiry expiry);

/*
 * Deletes what has expired under the active snapshot, fires no trigger, and returns how many rows
 * went. Under READ COMMITTED, the snapshot must be from after the table's turn was taken.
 */
extern int64 retention_apply(Relation relation, Expiry expiry);
