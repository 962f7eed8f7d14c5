// What the mutation test and the fuzzer share: good inputs, and what must hold for any other.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "unit/decode/decoding.h"

namespace olap::testing {

inline const std::string kAvroSample =
    R"({"type": "record", "name": "R", "namespace": "n", "fields": [
  {"name": "id", "type": "int"}, {"name": "s", "aliases": ["z"], "type": ["null", "string"]},
  {"name": "t", "type": {"type": "long", "logicalType": "timestamp-micros"}},
  {"name": "n", "type": {"type": "bytes", "logicalType": "decimal", "scale": 2}},
  {"name": "a", "type": {"type": "array", "items": ["null", "double"]}},
  {"name": "x", "type": {"type": "map", "values": {"type": "enum", "name": "E", "symbols": ["A"]}}},
  {"name": "j", "type": ["null", "n.R", {"type": "fixed", "name": "F", "size": 12,
                                         "logicalType": "duration"}]}]})";

inline const std::string kProtobufSample = R"(syntax = "proto3";
  import "google/protobuf/timestamp.proto"; import "google/protobuf/struct.proto";
  import "confluent/type/decimal.proto";
  message M { sint32 id = 1; oneof o { string s = 2; E e = 9; } google.protobuf.Timestamp t = 3;
    confluent.type.Decimal n = 4; repeated double a = 5 [packed = true]; M j = 6;
    map<int32, M> m = 7; google.protobuf.Value v = 8; enum E { A = 0; } })";

struct Sample {
  enum Kind : uint8_t { kValue, kKey, kAvroSchema, kProtobufSchema };

  Kind kind;
  OlapFormat format;
  std::string input;
};

inline std::string avro_sample_message() {
  return frame(1) + zigzag(1) + zigzag(1) + avro_text("é\t") + zigzag(5) + avro_text("\xF0\x39") +
         zigzag(2) + zigzag(0) + zigzag(1) + fixed(0.5) + zigzag(0) + zigzag(1) + avro_text("k") +
         zigzag(0) + zigzag(0) + zigzag(2) + "twelve bytes";
}

inline std::string protobuf_sample_message(int id) {
  const std::string inner = proto_text(7, proto_number(1, 2) + proto_text(2, proto_number(9, 0))) +
                            proto_text(8, proto_text(6, proto_text(1, proto_text(3, "x"))));
  return frame(id) + zigzag(0) + proto_number(1, 2) + proto_text(2, "é") +
         proto_text(3, proto_number(1, 5)) +
         proto_text(4, proto_text(1, "9") + proto_number(3, 1)) + proto_text(5, fixed(0.5)) +
         proto_text(6, inner);
}

inline const std::vector<Sample>& samples() {
  const std::string event = R"({"op": "u", "source": {"lsn": 9}, "after": {"id": 1, "s": "a",
      "t": 5, "n": "MDk=", "a": [{"scale": 1, "value": "/w=="}, "2.5"], "j": "{}"}})";
  static const std::vector<Sample> kSamples = {
      {Sample::kValue, OLAP_FORMAT_JSON,
       R"({"id": 1, "s": "a\t\u00e9", "t": "2024-03-01T10:00:00.5+01", "n": -1.5e1,
           "a": [[1], [null]], "j": {"s": [true, {}]}})"},
      {Sample::kValue, OLAP_FORMAT_CSV, "1,\"a,\"\"é\",1700000000,1.50,{1},\"{}\",x\r\n"},
      {Sample::kValue, OLAP_FORMAT_AVRO, avro_sample_message()},
      {Sample::kValue, OLAP_FORMAT_PROTOBUF, protobuf_sample_message(2)},
      {Sample::kValue, OLAP_FORMAT_DEBEZIUM,
       R"({"schema": {"fields": [{"field": "after", "fields": [
          {"field": "t", "type": "int64", "name": "io.debezium.time.MicroTimestamp"},
          {"field": "n", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal",
           "parameters": {"scale": "2"}}]}]}, "payload": )" +
           event + "}"},
      {Sample::kKey, OLAP_FORMAT_DEBEZIUM, R"({"schema": {"fields": []}, "payload": {"id": 1}})"},
      {Sample::kAvroSchema, OLAP_FORMAT_AVRO, kAvroSample},
      {Sample::kProtobufSchema, OLAP_FORMAT_PROTOBUF, kProtobufSample},
  };
  return kSamples;
}

inline std::vector<OlapStreamColumn> sample_columns() {
  return {key(column(OLAP_INT32, "id")),
          column(OLAP_TEXT, "s"),
          with(column(OLAP_TIMESTAMPTZ, "t"), &OlapStreamColumn::time_unit, OLAP_TIME_UNIT_SECONDS),
          column(OLAP_NUMERIC, "n"),
          array_of(column(OLAP_FLOAT64, "a")),
          opaque(OLAP_SYNTAX_JSON, "j"),
          column(OLAP_TEXT, "inner", "j.s")};
}

// Decodes inputs in the place of a sample's.
class DamageTrial {
 public:
  explicit DamageTrial(const Sample& sample)
      : sample_(&sample),
        decoder_(sample_columns(), options_for(sample.format),
                 {avro(kAvroSample), protobuf(kProtobufSample)}),
        expected_(outcome_of(sample.input)) {
    require(!expected_.starts_with("rejected"), expected_);
  }

  // Throws if the shim could not take the result, or if it affects the next message.
  bool is_accepted(std::string_view input) {
    const std::string outcome = outcome_of(input);
    require(is_valid_utf8(outcome) && outcome.find('\0') == std::string::npos, outcome);
    require(sample_->kind >= Sample::kAvroSchema || outcome_of(sample_->input) == expected_,
            "the next message has changed");
    return !outcome.starts_with("rejected");
  }

 private:
  static void require(bool condition, const std::string& fault) {
    if (!condition) {
      throw std::logic_error(fault);
    }
  }

  std::string outcome_of(std::string_view input) {
    if (sample_->kind < Sample::kAvroSchema) {
      return decoder_(sample_->kind == Sample::kKey ? message_of({}, input) : message_of(input));
    }
    const bool is_avro = sample_->kind == Sample::kAvroSchema;
    Schemas schemas;
    try {
      schemas = {is_avro ? avro(std::string(input)) : protobuf(std::string(input))};
    } catch (const BadMessage& bad) {
      return std::string("rejected: ") + bad.what();
    }
    return Decoder(sample_columns(), options_for(sample_->format),
                   schemas)(is_avro ? avro_sample_message() : protobuf_sample_message(1));
  }

  const Sample* sample_;
  Decoder decoder_;
  std::string expected_;
};

}  // namespace olap::testing
