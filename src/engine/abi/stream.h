// Streams: reading a Kafka topic, and decoding its messages into rows.
#pragma once

#include "engine/abi/value.h"

typedef struct OlapMessage {
  int32_t partition;
  int64_t offset;
  int64_t timestamp;  // milliseconds since 1970, or -1
  OlapBytes key;      // `data` is NULL for a NULL key or value
  OlapBytes value;
} OlapMessage;

// ---- Consuming ----

typedef struct OlapProperty {
  const char* name;
  const char* value;
} OlapProperty;

// True for the server options, other than `brokers`, that may be handed to librdkafka.
OLAP_API bool olap_kafka_property_is_allowed(const char* name);
// Fails for a name that is not allowed, or a value that librdkafka refuses.
OLAP_API bool olap_kafka_check_property(const OlapProperty* property, OlapError* error);

typedef enum OlapStart {
  OLAP_START_EARLIEST,
  OLAP_START_LATEST,
  OLAP_START_AT_TIME,
} OlapStart;

enum { OLAP_NO_OFFSET = -1 };

// How far a batch takes a partition.
typedef struct OlapAdvance {
  int32_t partition;
  int64_t from;  // the next offset before the batch; OLAP_NO_OFFSET for a new partition
  int64_t next;  // and after it
  int64_t end;   // where the log was last known to end, or OLAP_NO_OFFSET
} OlapAdvance;

typedef struct OlapPosition {
  int32_t partition;
  int64_t next;  // OLAP_NO_OFFSET for the earliest that the log holds
} OlapPosition;

typedef struct OlapConsumerOptions {
  const char* brokers;
  const OlapProperty* properties;
  int property_count;
  const char* topic;
  const OlapPosition* positions;
  int position_count;
  // Applies only without any position: a partition that is added later is read from its start.
  OlapStart start;
  int64_t start_time;  // milliseconds since 1970
  bool fetch;          // false only to follow where the logs end
} OlapConsumerOptions;

// Its texts are valid until the next call.
typedef struct OlapConsumerStatus {
  bool has_batch;       // there are messages, or an offset has moved
  bool is_full;         // the batch should be taken now, since prefetching waits for it
  const char* trouble;  // why the broker cannot be read just now, or NULL
  // Why the stream cannot go on without losing or repeating messages, or NULL.
  const char* fault;
  const int32_t* lost_partitions;  // those whose logs no longer hold their next offsets
  int lost_count;
  int64_t reached_mark;  // see olap_consumer_mark; 0 for none
} OlapConsumerStatus;

typedef struct OlapMessageBatch {
  const OlapMessage* messages;  // each partition's in order
  size_t message_count;
  const OlapAdvance* advances;
  int advance_count;
} OlapMessageBatch;

// No call on a consumer waits for the network. Consumers of a process share connections and
// prefetch memory, so one that is not taken from when it is full must be closed.
typedef struct OlapConsumer OlapConsumer;

OLAP_API OlapConsumer* olap_consumer_open(const OlapConsumerOptions* options, OlapError* error);
OLAP_API void olap_consumer_close(OlapConsumer* consumer);
OLAP_API bool olap_consumer_poll(OlapConsumer* consumer, OlapConsumerStatus* status,
                                 OlapError* error);
// The batch is valid until the next poll. The consumer never delivers it again: if it cannot be
// committed, close the consumer and open another at the committed offsets.
OLAP_API bool olap_consumer_take(OlapConsumer* consumer, OlapMessageBatch* batch, OlapError* error);
// `reached_mark` becomes at least `mark` once all that the topic holds now has been taken. Marks
// are positive; one that is not greater than the last is ignored.
OLAP_API void olap_consumer_mark(OlapConsumer* consumer, int64_t mark);

// ---- Decoding ----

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
