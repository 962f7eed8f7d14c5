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
  OLAP_SYNTAX_TIME_OF_DAY,
  OLAP_SYNTAX_INTERVAL,
} OlapSyntax;

// How a change event without a schema spells a decimal in a string.
typedef enum OlapDecimalFormat {
  OLAP_DECIMAL_UNKNOWN,
  OLAP_DECIMAL_TEXT,
  OLAP_DECIMAL_BASE64,  // unscaled, at the column's scale
} OlapDecimalFormat;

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
  int scale;      // of a numeric that has a precision
  int max_bytes;  // where the type's input function would cut a text without a word; or 0
  OlapDecimalFormat decimal_format;
  bool is_key;  // of the primary key
} OlapStreamColumn;

typedef enum OlapFormat {
  OLAP_FORMAT_JSON,
  OLAP_FORMAT_CSV,
  OLAP_FORMAT_AVRO,
  OLAP_FORMAT_PROTOBUF,
  OLAP_FORMAT_DEBEZIUM,
} OlapFormat;

typedef struct OlapCsvOptions {
  char delimiter;
  const char* null_text;
  const char* const* names;  // of a line's fields; without any, they are those of the columns
  int name_count;
} OlapCsvOptions;

// Each may be NULL.
typedef struct OlapRegistryOptions {
  const char* urls;  // separated by commas
  const char* username;
  const char* password;
  const char* ca_location;
} OlapRegistryOptions;

typedef struct OlapDecoderOptions {
  const OlapStreamColumn* columns;
  int column_count;
  bool zone_is_utc;  // for times that name no zone
  bool database_is_utf8;
  OlapFormat format;
  OlapCsvOptions csv;
  OlapRegistryOptions registry;
} OlapDecoderOptions;

// Beside those of OlapValueKind, a decoded value can have these kinds.
enum {
  OLAP_VALUE_MISSING = 64,  // the message has no such field
  OLAP_VALUE_UNPARSED,      // valid UTF-8 without NUL, for the type's input function
  OLAP_VALUE_UNCHANGED,     // that of the row which this one replaces
};

typedef enum OlapOutcome {
  OLAP_DECODED,             // the row holds only OlapValueKinds
  OLAP_DECODED_UNFINISHED,  // it holds one of the kinds above
  OLAP_SKIPPED,             // a tombstone or an empty message
  OLAP_REJECTED,
  OLAP_REMOVES_KEY,  // the row holds the key to remove, and NULLs
  OLAP_REMOVES_ALL,  // all rows are to be removed
} OlapOutcome;

enum { OLAP_NO_POSITION = -1 };

typedef struct OlapDecodedMessage {
  OlapOutcome outcome;
  OlapValue* row;      // the caller may change it
  const char* reason;  // for a rejected one, in UTF-8
  // Of a change event: where the source's log has the change, or OLAP_NO_POSITION. A row from a
  // snapshot has the position of the snapshot, which may exceed that of a later change.
  int64_t log_position;
  int64_t source_time;  // when it was committed there, in milliseconds since 1970; or 0
  bool from_snapshot;
} OlapDecodedMessage;

typedef struct OlapDecoder OlapDecoder;

// Fails unless the text is a list of HTTP or HTTPS addresses without credentials.
OLAP_API bool olap_registry_check_urls(const char* urls, OlapError* error);

OLAP_API OlapDecoder* olap_decoder_create(const OlapDecoderOptions* options, OlapError* error);
OLAP_API void olap_decoder_destroy(OlapDecoder* decoder);
// Has a thread fetch the schemas that the messages name.
OLAP_API bool olap_decoder_request_schemas(OlapDecoder* decoder, const OlapMessage* messages,
                                           size_t count, OlapError* error);
// True while a schema is on its way whose fetch began within that time and has not yet failed.
OLAP_API bool olap_decoder_awaits_schemas(const OlapDecoder* decoder, int64_t patience_ms);
// Fills one result for each message, valid until the next call; their rows follow each other in
// memory. A bad message is no error, but a schema that has not arrived is. It cannot be cancelled,
// so pass a few hundred at a time.
OLAP_API bool olap_decode(OlapDecoder* decoder, const OlapMessage* messages, size_t count,
                          OlapDecodedMessage* results, OlapError* error);
