/* What the files that make up the deleter share. */
#pragma once

#include "lib/ilist.h"

#include "modify/deleter.h"
#include "store/row_bits.h"

/* What the command has deleted from one segment. */
typedef struct Marks
{
	RowBits rows; /* without words if they are none or all */
	int64 count;
	bool is_pending; /* some of them may not be stored */
} Marks;

struct Deleter
{
	dlist_node link;
	bool is_listed;
	int users;
	MemoryContext memory;
	MemoryContextCallback on_memory_deleted;

	const Table *table;
	Snapshot snapshot;
	const SegmentList *list;
	CommandId command;
	int level; /* of its subtransaction */

	Marks *marks;  /* beside the list's segments */
	List *pending; /* positions */
	bool has_stored;
	bool keeps_segments;
};

/* The live rows of the segment that the command has not deleted. */
extern int64 deleter_unmarked_rows(const Deleter *deleter, int position);

/* Stores the pending deletes, or raises an error if one of their rows has gone. */
extern void deleter_flush(Deleter *deleter);
