#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "port/atomics.h"

#include "bridge/shared_memory.h"
#include "workload/counters.h"

#define BUCKETS 256
#define BUCKET_SLOTS 8

/* A query never waits for a bucket: while another has it, the query goes uncounted. */
typedef struct Bucket
{
	pg_atomic_uint32 is_taken;
	ShapeCounts slots[BUCKET_SLOTS];
} Bucket;

static Bucket *buckets;

void
workload_init(void)
{
	shared_memory_reserve("olap_fdw workload", BUCKETS * sizeof(Bucket), (void **) &buckets);
}

static bool
try_to_take(Bucket *bucket)
{
	return pg_atomic_exchange_u32(&bucket->is_taken, true) == false;
}

static void
release(Bucket *bucket)
{
	pg_atomic_exchange_u32(&bucket->is_taken, false);
}

static ShapeCounts *
find_slot(Bucket *bucket, uint32 hash, const QueryShape *shape)
{
	int rarest = 0;

	for (int i = 0; i < BUCKET_SLOTS; i++)
	{
		if (bucket->slots[i].hash == hash &&
			memcmp(&bucket->slots[i].shape, shape, sizeof(QueryShape)) == 0)
			return &bucket->slots[i];
	}
	for (int i = 1; i < BUCKET_SLOTS; i++)
		rarest = bucket->slots[i].queries < bucket->slots[rarest].queries ? i : rarest;
	bucket->slots[rarest] = (ShapeCounts){*shape, hash};
	return &bucket->slots[rarest];
}

void
workload_add(const ShapeCounts *counts)
{
	const QueryShape *shape = &counts->shape;
	uint32 hash =
		hash_bytes((const unsigned char *) shape,
				   (int) (offsetof(QueryShape, uses) + shape->count * sizeof(UsedColumn)));
	Bucket *bucket = &buckets[hash % BUCKETS];

	if (!try_to_take(bucket))
		return;

	ShapeCounts *slot = find_slot(bucket, hash, shape);

	slot->queries += counts->queries;
	slot->microseconds += counts->microseconds;
	slot->star_tree_queries += counts->star_tree_queries;
	slot->rows_passed += counts->rows_passed;
	slot->table_rows += counts->table_rows;
	release(bucket);
}

static List *
visit_slots(Oid relid, bool forget)
{
	List *found = NIL;

	for (Bucket *bucket = buckets; bucket < buckets + BUCKETS; bucket++)
	{
		ShapeCounts copies[BUCKET_SLOTS];
		int count = 0;

		while (!try_to_take(bucket))
		{
			CHECK_FOR_INTERRUPTS();
			pg_usleep(1);
		}
		for (ShapeCounts *slot = bucket->slots; slot < bucket->slots + BUCKET_SLOTS; slot++)
		{
			if (slot->shape.database != MyDatabaseId || slot->shape.relid != relid)
				continue;
			copies[count++] = *slot;
			if (forget)
				*slot = (ShapeCounts){0};
		}
		release(bucket);
		for (int i = 0; i < count; i++)
			found = lappend(found,
							memcpy(palloc(sizeof(ShapeCounts)), &copies[i], sizeof(ShapeCounts)));
	}
	return found;
}

List *
workload_of(Oid relid)
{
	return visit_slots(relid, false);
}

void
workload_forget(Oid relid)
{
	visit_slots(relid, true);
}
