/* Messages that were set aside. Whoever changes them holds the state's lock, and writes the state.
 */
#pragma once

#include "store/origins.h"
#include "stream/ingest.h"
#include "stream/offsets.h"

/* Keeps the slice's message whole. */
extern void rejected_add(const Table *table, StreamState *state, const Slice *slice, size_t number);

typedef struct Rejected
{
	ItemPointerData row;
	TimestampTz at;
	int32 partition;
	Origin origin;
	int64 arrival;
} Rejected;

/* In the order in which they were rejected. */
typedef struct RejectedScan RejectedScan;

extern RejectedScan *rejected_scan_begin(const Table *table, StreamState *state, Snapshot snapshot);
/* Valid until the next call. NULL at the end. */
extern const Rejected *rejected_scan_next(RejectedScan *scan);
/* The present one's message, in the current memory context. */
extern OlapMessage rejected_scan_message(const RejectedScan *scan);
extern void rejected_scan_end(RejectedScan *scan);

/* These take a copy of any that the scan has given. */
extern void rejected_remove(RejectedScan *scan, const Rejected *rejected);
extern void rejected_set_reason(RejectedScan *scan, const Rejected *rejected, const char *reason);
