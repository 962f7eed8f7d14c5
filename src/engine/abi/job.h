// Jobs: engine work that stops to ask the shim for what only PostgreSQL can do.
#pragma once

#include "engine/abi/value.h"

typedef enum OlapSimd { OLAP_SIMD_WIDEST, OLAP_SIMD_AVX2, OLAP_SIMD_OFF } OlapSimd;

typedef struct OlapSettings {
  int max_threads;              // for one job, the calling thread included
  int64_t query_memory;         // bytes for one job, past which it spills
  int64_t total_memory;         // bytes for all jobs of all processes
  const char* temp_directory;   // for spill files; created on demand
  int64_t temp_file_limit;      // bytes for this process, or -1
  const char* cache_directory;  // created on demand
  int64_t cache_size;           // bytes for all processes
  OlapSimd simd;
} OlapSettings;

// Copies the settings, for the jobs that start from now on.
OLAP_API bool olap_configure(const OlapSettings* settings, OlapError* error);

// Counters that all processes share. The shim provides this many bytes, zeroed once.
OLAP_API size_t olap_shared_state_size(void);
OLAP_API void olap_attach_shared_state(void* memory);

// The type of the request's `body` is beside each kind.
typedef enum OlapRequestKind {
  OLAP_REQUEST_CHECK_INTERRUPTS,  // none; comes every few milliseconds
  OLAP_REQUEST_READ_CHUNK,        // OlapReadChunk
  OLAP_REQUEST_WRITE_CHUNK,       // OlapWriteChunk
  OLAP_REQUEST_ADD_SEGMENT,       // OlapNewSegment
  OLAP_REQUEST_ROW_SOURCES,       // OlapBytes: where a merge found the last segment's rows
  OLAP_REQUEST_EVALUATE,          // OlapEvaluate
  OLAP_REQUEST_TERMS,             // OlapExtractTerms
  OLAP_REQUEST_KEY,               // OlapKeyRequest
  OLAP_REQUEST_ROWS,              // OlapRows
  OLAP_REQUEST_SIDE_ROWS,         // OlapSideRows
} OlapRequestKind;

typedef struct OlapRequest {
  OlapRequestKind kind;
  void* body;
} OlapRequest;

typedef struct OlapJob OlapJob;

// Runs the job up to its next request, which the shim serves before it steps again; other threads
// of the job run on meanwhile. Returns NULL at the end, with `error` filled if the job failed.
//
// Memory that the shim puts into a request must stay valid until the next step returns.
OLAP_API const OlapRequest* olap_job_step(OlapJob* job, OlapError* error);

// Stops the job wherever it is, waits for its threads and frees it. It may be called with a
// request unserved. Whatever the job was started with must stay valid until this returns.
OLAP_API void olap_job_destroy(OlapJob* job);
