/*
 * Collects the rows that one command deletes from one table, and stores them as deltas. All parts
 * of a command share one deleter, so that each row is deleted once.
 *
 * A deleter belongs to the memory context and the subtransaction that were current when it was
 * first opened. It takes a bit for each row of the segments that it deletes from in part.
 */
#pragma once

#include "store/row_place.h"

typedef struct Deleter Deleter;

extern void deleters_init(void);

/* Takes the table's turn. The snapshot must last until the deleter is closed. */
extern Deleter *deleter_open(Relation relation, Snapshot snapshot, CommandId command);

/* For a snapshot that sees segments of the running command, which that cannot drop. */
extern void deleter_keep_segments(Deleter *deleter);

extern const SegmentList *deleter_list(const Deleter *deleter);

/* Deletes a row of the snapshot's segment list. False if this command has deleted it before. */
extern bool deleter_delete_row(Deleter *deleter, RowPlace place);

/* Deletes all rows of the segment at this position, unread, and returns how many were left. */
extern int64 deleter_delete_segment(Deleter *deleter, int position);

/* Stores the deletes. Raises an error if another transaction or command has deleted one of them. */
extern void deleter_close(Deleter *deleter);

extern bool deleters_are_open(void);
/* Stores the deletes of running commands before `command`: from this table, or InvalidOid for all.
 */
extern void deleters_flush(Oid relid, CommandId command);
