#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/varlena.h"
#include "store/moves.h"
#include "store/segment_columns.h"
#include "store/stores.h"

typedef struct MoveInput
{
	int64 id;
	int64 row_count;
} MoveInput;

/* A bytea. The engine's bytes follow the inputs. */
struct Move
{
	int32 varlena_header;
	uint32 input_count;
	int64 output_id;
	int64 output_rows;
	MoveInput inputs[FLEXIBLE_ARRAY_MEMBER];
};

static size_t
size_before_sources(uint32 input_count)
{
	return offsetof(Move, inputs) + input_count * sizeof(MoveInput);
}

Move *
move_create(const SegmentList *list, const int *positions, int count, int64 output_id,
			int64 output_rows, OlapBytes sources)
{
	size_t head = size_before_sources(count);
	Move *move = palloc(head + sources.size);

	SET_VARSIZE(move, head + sources.size);
	move->input_count = count;
	move->output_id = output_id;
	move->output_rows = output_rows;
	for (int i = 0; i < count; i++)
		move->inputs[i] =
			(MoveInput){list->segments[positions[i]].id, list->infos[positions[i]].row_count};
	memcpy((char *) move + head, sources.data, sources.size);
	return move;
}

static void
require_intact(const Table *table, bool intact)
{
	if (!intact)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("the record of a merge of olap table \"%s\" is damaged",
							   table->engine.name)));
}

static void
add_shifted(RowBits *all, const RowBits *rows, uint32 first)
{
	for (uint32 word = 0; word < ((uint64) rows->row_count + 63) / 64; word++)
	{
		for (uint64 bits = rows->words[word]; bits != 0; bits &= bits - 1)
			row_bits_add(all, first + word * 64 + pg_rightmost_one_pos64(bits));
	}
}

/* The inputs' sets, one after the other; without words if there is none. */
static RowBits
gather_inputs(const Table *table, const Move *move, HTAB *sets)
{
	RowBits all = {0};
	int64 total = 0;
	int64 first = 0;

	for (uint32 i = 0; i < move->input_count; i++)
	{
		require_intact(table,
					   (uint64) move->inputs[i].row_count <= (uint64) (PG_UINT32_MAX - total));
		total += move->inputs[i].row_count;
	}
	for (uint32 i = 0; i < move->input_count; first += move->inputs[i++].row_count)
	{
		const RowBits *rows = row_sets_find(sets, move->inputs[i].id);

		CHECK_FOR_INTERRUPTS();
		if (rows == NULL)
			continue;
		require_intact(table, rows->row_count == move->inputs[i].row_count);
		if (all.words == NULL)
			all = row_bits_none(0, total);
		add_shifted(&all, rows, (uint32) first);
	}
	return all;
}

RowBits *
move_follow(const Table *table, const Move *move, HTAB *sets)
{
	require_intact(table, VARSIZE(move) >= size_before_sources(0) &&
							  VARSIZE(move) >= size_before_sources(move->input_count) &&
							  (uint64) move->output_rows <= PG_UINT32_MAX);

	RowBits inputs = gather_inputs(table, move, sets);

	if (inputs.words == NULL)
		return NULL;

	size_t head = size_before_sources(move->input_count);
	OlapBytes sources = {(const char *) move + head, VARSIZE(move) - head};
	RowBits output = row_bits_none(move->output_id, move->output_rows);

	require_intact(table, olap_row_set_follow(sources, inputs.words, inputs.row_count, output.words,
											  output.row_count));
	pfree(inputs.words);
	if (row_bits_count(&output) == 0)
	{
		pfree(output.words);
		return NULL;
	}
	row_sets_put(sets, output);
	return row_sets_find(sets, move->output_id);
}

void
moves_store(const Table *table, List *moves)
{
	Relation store = store_open(table, STORE_CHUNKS, RowExclusiveLock);
	ListCell *cell;

	foreach(cell, moves)
	{
		const Move *move = lfirst(cell);
		bool nulls[CHUNK_COLUMNS] = {false};
		Datum values[CHUNK_COLUMNS] = {
			[CHUNK_SEGMENT_ID] = Int64GetDatum(CHUNKS_MOVES_KEY),
			[CHUNK_NUMBER] = Int64GetDatum(move->output_id),
			[CHUNK_DATA] = PointerGetDatum(move),
		};

		store_insert(store, values, nulls, GetCurrentCommandId(true));
		CommandCounterIncrement();
		store_delete(store, SnapshotSelf, (int64[]){CHUNKS_MOVES_KEY, move->output_id}, 2);
	}
	table_close(store, NoLock);
}

/* Only these are sure to be whole: vacuum may have taken the toasted part of any other. */
static bool
is_news_to(Snapshot snapshot, HeapTuple tuple)
{
	TransactionId writer = HeapTupleHeaderGetXmin(tuple->t_data);

	if (HeapTupleHeaderXminInvalid(tuple->t_data))
		return false;
	return TransactionIdIsCurrentTransactionId(writer) ||
		   (XidInMVCCSnapshot(writer, snapshot) && TransactionIdDidCommit(writer));
}

void
moves_follow_since(const Table *table, Snapshot snapshot, HTAB *sets)
{
	Relation store = store_open(table, STORE_CHUNKS, AccessShareLock);
	SysScanDesc scan = store_scan(store, SnapshotAny, (int64[]){CHUNKS_MOVES_KEY}, 1);
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_news_to(snapshot, tuple))
			continue;

		bool isnull;
		Datum data = heap_getattr(tuple, CHUNK_DATA + 1, RelationGetDescr(store), &isnull);

		require_intact(table, !isnull);

		Move *move = (Move *) PG_DETOAST_DATUM_COPY(data);

		move_follow(table, move, sets);
		pfree(move);
	}
	systable_endscan(scan);
	table_close(store, NoLock);
}
