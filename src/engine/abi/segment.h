// Tables and their segments: writing, merging, and the chunks that the shim stores.
#pragma once

#include "engine/abi/job.h"
#include "engine/abi/star_tree.h"

// Segments store these numbers: never change one.
typedef enum OlapEncoding {
  OLAP_ENCODING_AUTO = 0,
  OLAP_ENCODING_DICTIONARY = 1,
  OLAP_ENCODING_RAW = 2,
} OlapEncoding;

// Segments store these numbers: never change one.
typedef enum OlapIndexKind {
  OLAP_INDEX_INVERTED = 1 << 0,
  OLAP_INDEX_RANGE = 1 << 1,
  OLAP_INDEX_BLOOM = 1 << 2,
  // Term indexes, of a column of bytes. Building them asks for OLAP_REQUEST_TERMS.
  OLAP_INDEX_TEXT = 1 << 3,
  OLAP_INDEX_TRIGRAM = 1 << 4,
  OLAP_INDEX_JSON = 1 << 5,
  OLAP_INDEX_GEO = 1 << 6,
  OLAP_INDEX_ELEMENTS = 1 << 7,
} OlapIndexKind;

enum {
  OLAP_VALUE_INDEXES = OLAP_INDEX_INVERTED | OLAP_INDEX_RANGE | OLAP_INDEX_BLOOM,
  OLAP_TERM_INDEXES =
      OLAP_INDEX_TEXT | OLAP_INDEX_TRIGRAM | OLAP_INDEX_JSON | OLAP_INDEX_GEO | OLAP_INDEX_ELEMENTS,
};

typedef struct OlapColumn {
  uint32_t id;  // stable for the column's life, and never used again
  const char* name;
  OlapType type;
  OlapValue missing;  // its value in segments written before it was added
  OlapEncoding encoding;
  uint32_t indexes;       // OlapIndexKind bits
  uint32_t term_version;  // changes whenever a value might get other terms
} OlapColumn;

// Columns are referred to by their position in `columns`; -1 is none.
typedef struct OlapTable {
  const char* name;
  uint32_t database;
  uint32_t relation;  // keeps tables apart in the cache, so no user may be able to choose it
  const OlapColumn* columns;
  int column_count;
  const int* sort_by;
  int sort_by_count;
  int time_column;
  int64_t segment_size;  // target stored bytes of a sealed segment
  int64_t segment_rows;  // most rows of a segment
  int partition_column;
  uint32_t partition_count;        // 0 if the table is not partitioned
  const OlapStarTree* star_trees;  // building them may ask for OLAP_REQUEST_EVALUATE
  int star_tree_count;
} OlapTable;

// A row of the segment list. `summary` is all that pruning needs, and identifies the content.
typedef struct OlapSegment {
  int64_t id;  // the shim's
  OlapBytes summary;
  OlapBytes deleted;  // from olap_row_set_encode: rows that are left out, but count in the summary
} OlapSegment;

// A segment is stored as chunks numbered from 0; a small one is a single chunk.
typedef struct OlapReadChunk {
  int64_t segment_id;
  uint32_t number;
  OlapBytes data;  // the shim's answer; `data.data` is NULL if there is no such chunk
} OlapReadChunk;

// A chunk of the segment that the next OLAP_REQUEST_ADD_SEGMENT completes. They come in any order.
typedef struct OlapWriteChunk {
  uint32_t number;
  OlapBytes data;
} OlapWriteChunk;

typedef struct OlapNewSegment {
  OlapBytes summary;
  bool sealed;
  int64_t row_count;
  int64_t stored_bytes;
  int64_t decompressed_bytes;
  uint32_t chunk_count;
  OlapValue min_time;  // NULL without a time column, or a value in it
  OlapValue max_time;
} OlapNewSegment;

// A longer value is refused.
enum { OLAP_MAX_VALUE_BYTES = 256 * 1024 * 1024 };

// Buffers rows in memory. It copies the rows' bytes and the table's description, but for its
// star-trees, which must outlive it and its jobs.
typedef struct OlapWriter OlapWriter;

OLAP_API OlapWriter* olap_writer_create(const OlapTable* table, OlapError* error);
OLAP_API void olap_writer_destroy(OlapWriter* writer);
// Each row has one value for each column of the table.
OLAP_API bool olap_writer_append(OlapWriter* writer, const OlapValue* rows, size_t row_count,
                                 OlapError* error);
OLAP_API size_t olap_writer_memory(const OlapWriter* writer);
// True once the rows make a whole sealed segment, or fill the memory that one writer may use.
OLAP_API bool olap_writer_is_full(const OlapWriter* writer);
// A job that takes the buffered rows and writes them as a segment: none if there are no rows, and
// several if there are more than segment_rows. The writer is empty again, and may be destroyed.
OLAP_API OlapJob* olap_writer_flush(OlapWriter* writer, bool seal, OlapError* error);

// A job that writes the rows of `segments`, in the table's present columns, as new segments.
OLAP_API OlapJob* olap_merge_start(const OlapTable* table, const OlapSegment* segments,
                                   int segment_count, bool seal, OlapError* error);

// Too slow for each query. Pass an empty summary in place of one that fails: its segment then
// raises the error for damage.
OLAP_API bool olap_summary_is_intact(OlapBytes summary, int64_t row_count);

// False for a segment that is open, or was sealed with another order, encoding, indexes or
// star-trees.
OLAP_API bool olap_segment_is_current(const OlapTable* table, const OlapSegment* segment);

// Segments store these numbers: never change one.
typedef enum OlapEncodingUsed {
  OLAP_USES_DICTIONARY = 1 << 0,
  OLAP_USES_RAW = 1 << 1,
  OLAP_USES_SCALED = 1 << 2,
  OLAP_USES_BIT_PACKED = 1 << 3,
  OLAP_USES_RUN_LENGTH = 1 << 4,
  OLAP_USES_CONSTANT = 1 << 5,
} OlapEncodingUsed;

// The name of one OlapEncodingUsed bit, such as "dictionary"; NULL for any other number.
OLAP_API const char* olap_encoding_name(uint32_t bit);

typedef struct OlapColumnUsage {
  uint32_t encodings;  // OlapEncodingUsed bits
  uint32_t indexes;    // OlapIndexKind bits
  int64_t stored_bytes;
  int64_t index_bytes;
} OlapColumnUsage;

// Adds what the segment stores to `usage`, which has an entry for each column. Reads no chunk.
OLAP_API bool olap_segment_add_usage(const OlapTable* table, const OlapSegment* segment,
                                     OlapColumnUsage* usage, OlapError* error);

// What the segment has of the table's tree number `tree`. Reads no chunk.
OLAP_API bool olap_segment_star_tree(const OlapTable* table, const OlapSegment* segment, int tree,
                                     OlapStarTreeSummary* summary, OlapError* error);

OLAP_API int64_t olap_cached_bytes(uint32_t database, uint32_t relation);
// Removes a table's files from the cache. Always safe: they are read again when needed.
OLAP_API void olap_cache_forget(uint32_t database, uint32_t relation);
OLAP_API void olap_cache_forget_database(uint32_t database);
