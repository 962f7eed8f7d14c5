/* What the files that make up the writer share. */
#pragma once

#include "lib/ilist.h"
#include "utils/tuplestore.h"

#include "bridge/codec.h"
#include "modify/staged.h"
#include "modify/upsert.h"
#include "modify/writer.h"

typedef struct HiddenSource
{
	const int64 *values;
	int step;
} HiddenSource;

struct Writer
{
	dlist_node link;
	bool is_listed;
	MemoryContext memory;
	MemoryContextCallback on_memory_deleted;
	MemoryContext scratch;

	const Table *table;
	Codec *codecs;
	CommandId command;
	int level; /* of its subtransaction */
	HiddenSource hidden[HIDDEN_COLUMNS];

	Tuplestorestate *held; /* see writer_hold_rows() */
	bool is_releasing;

	OlapValue *batch; /* rows on their way to the buffer, whose bytes are in `batch_bytes` */
	int batch_rows;
	char *batch_bytes;
	size_t batch_size;

	OlapWriter *buffer;
	int64 buffered_rows;
	size_t buffer_memory;
	bool has_sealed;
	StagedSegments staged;

	/* Set while the rows are nowhere safe. A caught error leaves it set, and fails the command. */
	bool rows_in_transit;

	/* Of a table with a key; otherwise `upserter.key` is NULL. */
	Upserter upserter;
	int64 slot_flags; /* for the hashes of rows from slots */
	int64 arrival;
	int64 truncation;
};

/* writer.c */
extern void writer_flush(Writer *writer);
extern void writer_buffer_batch(Writer *writer);
/* Where the next row is put together, which writer_take_row() then appends. */
extern OlapValue *writer_next_row(Writer *writer);
extern void writer_take_row(Writer *writer, int64 key_flags);
/* Fills in one value of a row, whose bytes may be in the scratch memory. */
extern void writer_encode(Writer *writer, int position, Datum datum, bool isnull, OlapValue *row);

/* keyed_writer.c */
extern void keyed_writer_init(Writer *writer, Relation relation);
/* Checks a row and gives it its hash, with these flags. False if it is to be left out. */
extern bool keyed_writer_complete(Writer *writer, OlapValue *row, int64 key_flags);

/* open_writers.c */
extern void open_writers_add(Writer *writer);
extern void open_writers_account(Writer *writer, size_t memory);
extern bool open_writers_are_over_budget(void);
/* NULL if none has buffered rows. */
extern Writer *open_writers_largest(void);
extern void open_writers_flush(Oid relid, CommandId before);
