// Reading a Kafka topic. No call waits for the network, unless it says so.
#pragma once

#include "engine/abi/stream.h"

typedef struct OlapProperty {
  const char* name;
  const char* value;
} OlapProperty;

// True for librdkafka's tuning properties, which a server may set by their own names.
OLAP_API bool olap_kafka_property_is_allowed(const char* name);
// Fails for a name that is not allowed, or a value that librdkafka refuses.
OLAP_API bool olap_kafka_check_property(const OlapProperty* property, OlapError* error);

// Waits until the clients of all that has been closed have stopped their threads, as they must
// before the process calls exit().
OLAP_API void olap_kafka_await_clients(void);

typedef enum OlapStart {
  OLAP_START_EARLIEST,
  OLAP_START_LATEST,
  OLAP_START_AT_TIME,
} OlapStart;

enum { OLAP_NO_OFFSET = -1 };

// The furthest message that was read from a partition. It tells the log from another of that name.
typedef struct OlapWitness {
  int64_t offset;  // OLAP_NO_OFFSET if there is none
  int64_t hash;
  int64_t horizon;  // no message up to it has a later time, in milliseconds since 1970
} OlapWitness;

typedef struct OlapPosition {
  int32_t partition;
  int64_t next;
  OlapWitness witness;
} OlapPosition;

typedef struct OlapPartitionRange {
  int32_t first;
  int32_t last;
} OlapPartitionRange;

// No ranges stand for all partitions.
typedef struct OlapPartitionSet {
  const OlapPartitionRange* ranges;
  int count;
} OlapPartitionSet;

OLAP_API bool olap_partition_set_has(OlapPartitionSet set, int32_t partition);

typedef struct OlapConsumerOptions {
  const char* brokers;
  const OlapProperty* properties;  // for tuning, TLS and SASL
  int property_count;
  const char* topic;
  OlapPartitionSet partitions;
  const OlapPosition* positions;
  int position_count;
  // Applies only without any position: a partition that is added later is read from its start.
  OlapStart start;
  int64_t start_time;  // milliseconds since 1970
  bool fetch;          // false only to follow where the logs end
  // Consumers share their prefetch memory, so one that is not taken from soon after it is full
  // holds up the others. A paced one has a little of its own instead.
  bool paced;
} OlapConsumerOptions;

// Its texts are valid until the next call.
typedef struct OlapConsumerStatus {
  bool has_batch;       // there is something to offer: messages, or an offset that has moved
  bool is_full;         // the batch should be taken now, since prefetching waits for it
  const char* trouble;  // why the broker cannot be read just now, or NULL
  // Why the stream cannot go on without losing or repeating messages, and what to do; or NULL.
  const char* fault;
  int64_t reached_mark;  // see olap_consumer_mark; 0 for none
} OlapConsumerStatus;

typedef struct OlapOffer {
  bool is_ready;                // false while the logs are being recognised
  const OlapMessage* messages;  // each partition's in order
  size_t message_count;
} OlapOffer;

// How far a batch takes a partition.
typedef struct OlapAdvance {
  int64_t from;  // the next offset before the batch; OLAP_NO_OFFSET for a new partition
  OlapPosition to;
  int64_t end;  // where the log was last known to end, or OLAP_NO_OFFSET
} OlapAdvance;

typedef struct OlapAdvances {
  const OlapAdvance* items;
  int count;
} OlapAdvances;

typedef struct OlapConsumer OlapConsumer;

OLAP_API OlapConsumer* olap_consumer_open(const OlapConsumerOptions* options, OlapError* error);
OLAP_API void olap_consumer_close(OlapConsumer* consumer);
OLAP_API bool olap_consumer_poll(OlapConsumer* consumer, OlapConsumerStatus* status,
                                 OlapError* error);
// Offers what was polled, once it is known to continue the logs that were read before. Call it
// until the offer is ready. That is valid until the next call on the consumer.
OLAP_API bool olap_consumer_offer(OlapConsumer* consumer, OlapOffer* offer, OlapError* error);
// Takes the first messages of a ready offer. The consumer never offers those again: if they cannot
// be committed, close it and open another at the committed positions.
OLAP_API bool olap_consumer_take(OlapConsumer* consumer, size_t count, OlapAdvances* advances,
                                 OlapError* error);
// `reached_mark` becomes at least `mark` once all that the topic holds now has been taken. Marks
// are positive; one that is not greater than the last is ignored.
OLAP_API void olap_consumer_mark(OlapConsumer* consumer, int64_t mark);

typedef struct OlapLog {
  int32_t partition;
  int64_t begin;
  int64_t end;
  int64_t at_time;  // the first offset at or after the options' start_time, or `end`
  bool is_another;  // than the one that the partition's witness was read from
} OlapLog;

typedef struct OlapLogs {
  const OlapLog* items;  // all the topic's, by partition; NULL until they are known
  int count;
  const char* trouble;  // why they are not, or NULL
} OlapLogs;

// One look at a topic's logs.
typedef struct OlapInspection OlapInspection;

OLAP_API OlapInspection* olap_inspection_open(const OlapConsumerOptions* options, OlapError* error);
OLAP_API void olap_inspection_close(OlapInspection* inspection);
OLAP_API bool olap_inspection_poll(OlapInspection* inspection, OlapLogs* logs, OlapError* error);
