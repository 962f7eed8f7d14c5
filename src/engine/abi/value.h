// Values and errors as they cross the C boundary.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define OLAP_API extern "C"
#else
#define OLAP_API extern
#endif

// Segments store these numbers: never change one.
typedef enum OlapType {
  OLAP_BOOL = 1,
  OLAP_INT16 = 2,
  OLAP_INT32 = 3,
  OLAP_INT64 = 4,
  OLAP_FLOAT32 = 5,
  OLAP_FLOAT64 = 6,
  OLAP_NUMERIC = 7,
  OLAP_DATE = 8,          // days since 2000-01-01; the ends of int32 are the infinities
  OLAP_TIMESTAMP = 9,     // microseconds since 2000-01-01; the ends of int64 are the infinities
  OLAP_TIMESTAMPTZ = 10,  // the same, in UTC
  OLAP_TEXT = 11,         // in the database's encoding
  OLAP_UUID = 12,         // 16 bytes
  OLAP_OPAQUE = 13,       // bytes that only the shim understands
} OlapType;

typedef enum OlapValueKind {
  OLAP_VALUE_NULL,
  OLAP_VALUE_INTEGER,  // bool, the integers, date and the timestamps
  OLAP_VALUE_FLOAT,    // both floats, as a double
  OLAP_VALUE_DECIMAL,  // a numeric: `integer` / 10^scale, displayed with `scale` digits
  OLAP_VALUE_BYTES,    // text, uuid, opaque; or any numeric, as PostgreSQL prints it
} OlapValueKind;

enum { OLAP_MAX_DECIMAL_SCALE = 18 };

// Borrows its bytes, which are not NUL-terminated. Rows are row-major arrays of these.
typedef struct OlapValue {
  union {
    int64_t integer;
    double real;
    const char* data;
  };
  uint32_t size;  // of `data`
  uint8_t kind;   // an OlapValueKind
  uint8_t scale;
} OlapValue;

typedef struct OlapBytes {
  const char* data;
  size_t size;
} OlapBytes;

enum { OLAP_COMPARE_NO_MEMORY = INT32_MIN };

// A text order other than byte order. `compare` is called from any thread, so it may use the C
// library and ICU but nothing of PostgreSQL. It returns 0 only for equal bytes, and
// OLAP_COMPARE_NO_MEMORY if it cannot tell.
typedef struct OlapCollation {
  int (*compare)(const void* state, OlapBytes left, OlapBytes right);
  const void* state;
} OlapCollation;

typedef struct OlapError {
  char sqlstate[6];  // empty when there is no error
  char message[512];
  char hint[256];
} OlapError;
