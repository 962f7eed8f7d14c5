// Tables with a key: deciding which rows a writer's rows replace, and which of those lose.
#pragma once

#include "engine/abi/segment.h"

// The id of an OLAP_INT64 column that is stored as the segment's key index, and cannot be scanned.
// A row's value is the 32-bit hash of its key, plus the flags below. No user's column has this id
// or a greater one.
#define OLAP_KEY_HASH_COLUMN UINT32_C(0x80000000)
// It is no row but a deletion.
#define OLAP_DELETES_KEY (INT64_C(1) << 32)
// It needs its key to be free: it beats any tombstone, and another row is a unique violation.
#define OLAP_CLAIMS_KEY (INT64_C(1) << 33)
// With OLAP_DELETES_KEY: its row has gone already, so it loses to any other row of the key.
#define OLAP_VACATES_KEY (INT64_C(1) << 34)

// Adds an integer or bytes to a hash. Stored indexes depend on it: never change it.
OLAP_API uint64_t olap_key_hash(uint64_t hash, const OlapValue* value);

typedef struct OlapKeyColumn {
  int position;
  bool by_shim;  // values that differ need OLAP_KEY_COMPARE; otherwise they are integers or bytes
} OlapKeyColumn;

// Of two rows with equal keys, the first rank that differs and that neither has NULL decides: the
// greater wins. If none does, the later row wins.
typedef struct OlapKey {
  const OlapKeyColumn* columns;  // those of the key, and then the ranks
  int key_count;
  int rank_count;
  int deciding_ranks;  // the others are only kept in tombstones
  int hash_column;     // the position of OLAP_KEY_HASH_COLUMN
  bool has_tombstones;
} OlapKey;

// A *tombstone* is what remains of a deleted key: a value for each of the OlapKey's columns. The
// shim keeps them in the order of their hashes.
typedef enum OlapKeyRequestKind {
  OLAP_KEY_COMPARE,         // sets `order` from two `values` of `column`; of a key, 0 or not
  OLAP_KEY_REMOVE_ROWS,     // `rows` of the segment at `segment`, which ascend
  OLAP_KEY_SEEK_TOMBSTONE,  // answers with the first whose hash is not below `hash`
  OLAP_KEY_NEXT_TOMBSTONE,  // both set `hash` and `values`, which is NULL if there is none
  OLAP_KEY_DROP_TOMBSTONE,  // the last answer
  OLAP_KEY_ADD_TOMBSTONE,   // `hash` and `values`
} OlapKeyRequestKind;

typedef struct OlapKeyRequest {
  OlapKeyRequestKind kind;
  const OlapValue* values;
  int column;  // among the OlapKey's
  int order;
  uint32_t hash;
  int segment;
  const uint32_t* rows;
  size_t row_count;
} OlapKeyRequest;

// What a writer's rows compete with. No two rows of `segments` that are not deleted have one key.
typedef struct OlapKeyedTable {
  const OlapTable* table;  // the writer's
  OlapKey key;
  const OlapSegment* segments;
  int segment_count;
  // Segments that the writer's snapshot is too old to see. A key that is only in these is a
  // serialization failure.
  const OlapSegment* unseen;
  int unseen_count;
} OlapKeyedTable;

// A job that leaves in the writer only the rows that win and are no deletions, and asks for the
// removal of the rows and tombstones that they beat. If it fails, the writer is of no more use.
OLAP_API OlapJob* olap_upsert_start(const OlapKeyedTable* keyed, OlapWriter* writer,
                                    OlapError* error);

// A job that hands out, as OLAP_REQUEST_ROWS, the winner among the stored and the buffered rows
// that have the key of `row`, unless there is none or it is a deletion. It reads no tombstone.
OLAP_API OlapJob* olap_key_find_start(const OlapKeyedTable* keyed, OlapWriter* writer,
                                      const OlapValue* row, OlapError* error);

// A job that asks for the removal of the rows of `segments` whose value in the OLAP_INT64 `column`
// is NULL, or not above `limit`.
OLAP_API OlapJob* olap_remove_up_to_start(const OlapKeyedTable* keyed, int column, int64_t limit,
                                          OlapError* error);
