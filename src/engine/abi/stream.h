// Decoding a stream's messages into rows.
#pragma once

#include "engine/abi/value.h"

typedef struct OlapMessage {
  int32_t partition;
  int64_t offset;
  int64_t timestamp;  // milliseconds since 1970, or -1
  OlapBytes key;      // `data` is NULL for a NULL key or value
  OlapBytes value;
} OlapMessage;

enum {
  OLAP_MAX_MESSAGE_BYTES = 16 << 20,
  OLAP_MAX_MESSAGE_DEPTH = 128,
};

typedef enum OlapTimeUnit {
  OLAP_TIME_UNIT_NONE,
  OLAP_TIME_UNIT_DAYS,
  OLAP_TIME_UNIT_SECONDS,
  OLAP_TIME_UNIT_MILLISECONDS,
  OLAP_TIME_UNIT_MICROSECONDS,
  OLAP_TIME_UNIT_NANOSECONDS,
} OlapTimeUnit;

// What the input function of an opaque type reads.
typedef enum OlapSyntax {
  OLAP_SYNTAX_PLAIN,
  OLAP_SYNTAX_JSON,
  OLAP_SYNTAX_BYTEA,
} OlapSyntax;

// For an array, the fields from `type` on describe its elements.
typedef struct OlapStreamColumn {
  const char* name;      // in UTF-8, as is `source`; NULL for a column that no message fills
  const char* source;    // NULL for the field that has the column's name
  char array_delimiter;  // 0 unless the column is an array
  OlapType type;
  OlapSyntax syntax;
  OlapTimeUnit time_unit;
  // Most characters of a text, digits of a numeric, or digits after a timestamp's point; or -1.
  int precision;
  int scale;  // of a numeric that has a precision
} OlapStreamColumn;

typedef struct OlapDecoderOptions {
  const OlapStreamColumn* columns;
  int column_count;
  bool zone_is_utc;  // for times that name no zone
  bool database_is_utf8;
} OlapDecoderOptions;

// Beside those of OlapValueKind, a decoded value can have these kinds.
enum {
  OLAP_VALUE_MISSING = 64,  // the message has no such field
  OLAP_VALUE_UNPARSED,      // valid UTF-8 without NUL, for the type's input function
};

typedef enum OlapOutcome {
  OLAP_DECODED,             // the row holds only OlapValueKinds
  OLAP_DECODED_UNFINISHED,  // it holds a missing or unparsed value
  OLAP_SKIPPED,             // a tombstone or an empty message
  OLAP_REJECTED,
} OlapOutcome;

typedef struct OlapDecodedMessage {
  OlapOutcome outcome;
  OlapValue* row;      // the caller may change it
  const char* reason;  // for a rejected one, in UTF-8
} OlapDecodedMessage;

typedef struct OlapDecoder OlapDecoder;

OLAP_API OlapDecoder* olap_json_decoder_create(const OlapDecoderOptions* options, OlapError* error);
OLAP_API void olap_decoder_destroy(OlapDecoder* decoder);
// Fills one result for each message, valid until the next call; their rows follow each other in
// memory. A bad message is no error. It cannot be cancelled, so pass a few hundred at a time.
OLAP_API bool olap_decode(OlapDecoder* decoder, const OlapMessage* messages, size_t count,
                          OlapDecodedMessage* results, OlapError* error);
