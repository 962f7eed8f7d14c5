#include "postgres.h"

#include "port/pg_bitutils.h"

#include "store/row_bits.h"

static size_t
size_of(const RowBits *rows)
{
	return ((size_t) rows->row_count + 63) / 64 * sizeof(uint64);
}

RowBits
row_bits_none(int64 segment_id, int64 row_count)
{
	RowBits rows = {segment_id, (uint32) row_count};

	rows.words = palloc0(size_of(&rows));
	return rows;
}

RowBits
row_bits_all(int64 segment_id, int64 row_count)
{
	RowBits rows = row_bits_none(segment_id, row_count);

	memset(rows.words, 0xFF, size_of(&rows));
	if (row_count % 64 != 0)
		rows.words[row_count / 64] = (UINT64CONST(1) << (row_count % 64)) - 1;
	return rows;
}

RowBits
row_bits_copy(const RowBits *rows)
{
	RowBits copy = *rows;

	copy.words = memcpy(palloc(size_of(rows)), rows->words, size_of(rows));
	return copy;
}

int64
row_bits_count(const RowBits *rows)
{
	return (int64) pg_popcount((const char *) rows->words, (int) size_of(rows));
}

bool
row_bits_remove(RowBits *rows, const RowBits *removed)
{
	size_t word_count = Min(size_of(rows), size_of(removed)) / sizeof(uint64);
	uint64 shared = 0;

	for (size_t i = 0; i < word_count; i++)
	{
		shared |= rows->words[i] & removed->words[i];
		rows->words[i] &= ~removed->words[i];
	}
	return shared != 0;
}

OlapBytes
row_bits_encode(const RowBits *rows)
{
	char *bytes = palloc(olap_row_set_encode(rows->words, rows->row_count, NULL));

	return (OlapBytes){bytes, olap_row_set_encode(rows->words, rows->row_count, bytes)};
}

void
row_bits_add_encoded(const Table *table, RowBits *rows, OlapBytes encoded)
{
	if (!olap_row_set_decode(encoded, rows->row_count, rows->words))
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("the deleted rows of segment %lld of olap table \"%s\" are damaged",
							   (long long) rows->segment_id, table->engine.name)));
}

OlapBytes
row_set_add(OlapBytes set, const uint32 *rows, size_t count, int64 row_count, int64 *added)
{
	char *room = palloc(olap_row_set_room(set, count, (uint32) row_count));
	size_t size = olap_row_set_add(set, rows, count, room, added);
	OlapBytes result = {memcpy(palloc(size), room, size), size};

	pfree(room);
	return result;
}

HTAB *
row_sets_create(void)
{
	HASHCTL control = {
		.keysize = sizeof(int64), .entrysize = sizeof(RowBits), .hcxt = CurrentMemoryContext};

	return hash_create("olap row sets", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

void
row_sets_put(HTAB *sets, RowBits rows)
{
	*(RowBits *) hash_search(sets, &rows.segment_id, HASH_ENTER, NULL) = rows;
}

RowBits *
row_sets_find(HTAB *sets, int64 segment_id)
{
	return hash_search(sets, &segment_id, HASH_FIND, NULL);
}
