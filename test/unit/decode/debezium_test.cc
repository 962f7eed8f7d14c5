#include "unit/decode/expectations.h"

namespace olap::testing {
namespace {

Decoder decoder_of(const OlapStreamColumn& value, const Schemas& schemas = {}) {
  return Decoder({key(column(OLAP_INT32, "id")), value}, options_for(OLAP_FORMAT_DEBEZIUM),
                 schemas);
}

std::string update(const std::string& value) {
  return R"({"before": null, "after": {"id": 1, "v": )" + value + R"(}, "op": "u"})";
}

// What becomes of `v`. `type` is the inside of its schema, if there is to be one.
std::string read(const OlapStreamColumn& into, const std::string& value,
                 const std::string& type = "") {
  const std::string schema = R"({"type": "struct", "fields": [{"type": "struct", "field": "after",
      "fields": [{"type": "int32", "field": "id"}, {"field": "V", )" +
                             type + "}]}]}";
  const std::string row = decoder_of(into)(
      type.empty() ? update(value)
                   : R"({"schema": )" + schema + R"(, "payload": )" + update(value) + "}");
  return row.starts_with("1|") ? row.substr(2) : row;
}

std::string time_type(const std::string& name) {
  return R"("type": "int64", "name": "io.debezium.time.)" + name + "\"";
}

const std::string kCents = R"("type": "bytes", "name": "org.apache.kafka.connect.data.Decimal",
                              "parameters": {"scale": "2"})";

TEST(Debezium, Operations) {
  Decoder decode = decoder_of(column(OLAP_INT32));
  EXPECT_EQ(decode(R"({"op": "c", "after": {"id": 1, "v": 2}, "v": 9})"), "1|2");
  EXPECT_EQ(decode(R"({"op": "r", "after": {"id": 1}, "v": 9})"), "1|missing");
  EXPECT_EQ(decode(R"({"op": "d", "before": {"id": 1, "v": "?"}, "after": null})"),
            "delete 1|NULL");
  EXPECT_EQ(decode(R"({"schema": null, "payload": {"op": "t"}})"), "truncate");
  EXPECT_EQ(decode(R"({"op": "m", "message": {}})"), "skipped");
  expect_rejected(decode(R"({"id": 1, "v": 2})"), "not a change event");
  expect_rejected(decode(R"({"op": "u", "after": "{}"})"), "no row");
  expect_rejected(decode(R"({"op": "d", "before": {"id": null}})"), "replica identity");
  expect_rejected(decode(frame(1) + "\x02"), "schema_registry");
}

TEST(Debezium, ATombstoneDeletesTheKeyThatItNames) {
  Decoder decode = decoder_of(column(OLAP_INT32));
  EXPECT_EQ(decode(message_of({}, R"({"id": 4})")), "delete 4|NULL");
  EXPECT_EQ(decode(message_of({}, R"({"schema": {}, "payload": {"id": 5}})")), "delete 5|NULL");
  EXPECT_EQ(decode(message_of(R"({"schema": null, "payload": null})", R"({"id": 6})")),
            "delete 6|NULL");
  decode(message_of(R"({"op": "d", "before": {"id": 7}})", R"({"id": 7})"));
  for (const std::string_view key : {R"({"id": 7})", R"({"other": 4})", "Struct{id=4}", ""}) {
    EXPECT_EQ(decode(message_of({}, key)), "skipped") << key;
  }
}

TEST(Debezium, MetadataAndTheLogPosition) {
  Decoder decode = decoder_of(column(OLAP_TEXT, "v", "source.table"));
  const std::string event =
      R"({"op": "r", "after": {"id": 1}, "source": {"lsn": 7, "table": "t"}})";
  EXPECT_EQ(decode(event), "1|'t'");
  EXPECT_EQ(decode.decode(message_of(event)).log_position, 7);
  EXPECT_TRUE(decode.decode(message_of(event)).from_snapshot);
  EXPECT_EQ(decode.decode(message_of({}, R"({"id": 4})")).log_position, OLAP_NO_POSITION);
}

TEST(Debezium, TheSchemaGivesUnitsAndScales) {
  const OlapStreamColumn text = column(OLAP_TEXT);
  EXPECT_EQ(read(text, "19782", time_type("Date")), "'2024-02-29'");
  EXPECT_EQ(read(text, "1500", time_type("Timestamp")), "'1970-01-01T00:00:01.500'");
  EXPECT_EQ(read(text, "1500", time_type("MicroTimestamp")), "'1970-01-01T00:00:00.001500'");
  EXPECT_EQ(read(text, "-9223372036832400000", time_type("MicroTimestamp")), "'-infinity'");
  EXPECT_EQ(read(text, "-90000000000", time_type("MicroDuration")), "'-25:00:00'");
  EXPECT_EQ(read(column(OLAP_INT64), "1500", time_type("Timestamp")), "1500");
  EXPECT_EQ(read(column(OLAP_NUMERIC), R"("MDk=")", kCents), "12345e-2");
  EXPECT_EQ(read(column(OLAP_NUMERIC), "1.5", kCents), "15e-1");
  EXPECT_EQ(read(column(OLAP_NUMERIC), R"("1234")", R"("type": "string")"), "1234e-0");
  EXPECT_EQ(read(array_of(column(OLAP_NUMERIC)), R"(["/w==", null])",
                 R"("type": "array", "items": {)" + kCents + "}"),
            R"(input {"-0.01",NULL})");
  expect_rejected(read(opaque(OLAP_SYNTAX_BYTEA), R"("00ff")", R"("type": "string")"),
                  "binary.handling.mode");
}

TEST(Debezium, WithoutASchemaTheColumnTells) {
  EXPECT_EQ(read(column(OLAP_DATE), "10958"), "1");
  EXPECT_EQ(read(opaque(OLAP_SYNTAX_INTERVAL), "1000000"), "input 00:00:01");
  EXPECT_EQ(read(opaque(OLAP_SYNTAX_BYTEA), R"("AP8=")"), "input \\x00ff");
  EXPECT_EQ(read(opaque(OLAP_SYNTAX_JSON), R"("{\"a\": 1}")"), R"(input {"a": 1})");
  EXPECT_EQ(read(array_of(opaque(OLAP_SYNTAX_JSON)), R"(["[1]"])"), R"(input {"[1]"})");
  EXPECT_EQ(read(array_of(opaque(OLAP_SYNTAX_JSON)), R"([{"a":1}])"), R"(input {"{\"a\":1}"})");
  EXPECT_EQ(read(column(OLAP_NUMERIC), R"({"scale": 3, "value": "MDk="})"), "12345e-3");
  EXPECT_EQ(read(column(OLAP_NUMERIC), R"("12.5")"), "125e-1");
  EXPECT_EQ(read(column(OLAP_TIMESTAMP), "9223372036825200000"), "input infinity");
}

TEST(Debezium, WhatIsAmbiguousWithoutASchemaNeedsAnOption) {
  expect_rejected(read(column(OLAP_TIMESTAMP), "1500"), "time_unit");
  expect_rejected(read(opaque(OLAP_SYNTAX_TIME_OF_DAY), "120000"), "time_unit");
  EXPECT_EQ(read(with(opaque(OLAP_SYNTAX_TIME_OF_DAY), &OlapStreamColumn::time_unit,
                      OLAP_TIME_UNIT_MILLISECONDS),
                 "120000"),
            "input 00:02:00");
  expect_rejected(read(column(OLAP_NUMERIC), R"("1234")"), "decimal_format");
  OlapStreamColumn money = column(OLAP_NUMERIC);
  money.precision = 10;
  money.scale = 2;
  EXPECT_EQ(read(with(money, &OlapStreamColumn::decimal_format, OLAP_DECIMAL_TEXT), R"("1234")"),
            "123400e-2");
  EXPECT_EQ(read(with(money, &OlapStreamColumn::decimal_format, OLAP_DECIMAL_BASE64), R"("MDk=")"),
            "12345e-2");
}

TEST(Debezium, UnchangedValuesInEachForm) {
  for (const char* marker :
       {R"("__debezium_unavailable_value")", R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")",
        R"([ "__debezium_unavailable_value" ])", R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])",
        R"({"__debezium_unavailable_value": "__debezium_unavailable_value"})",
        R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")",
        R"({"wkb": "AQEAACDmEAAAAAAA/IPXl8EAAAD8g9eXwQ==", "srid": 4326})",
        ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,"
         "97,108,117,101]")}) {
    EXPECT_EQ(read(column(OLAP_TEXT), marker), "unchanged") << marker;
  }
  EXPECT_EQ(read(column(OLAP_TEXT), R"("__debezium_unavailable_values")"),
            "'__debezium_unavailable_values'");
}

TEST(Debezium, UnchangedArraysOfFractions) {
  std::string numbers;
  for (const char byte : std::string_view("__debezium_unavailable_value")) {
    numbers += (numbers.empty() ? "[" : ",") + std::to_string(byte) + ".00";
  }
  for (const OlapType type : {OLAP_FLOAT64, OLAP_NUMERIC}) {
    EXPECT_EQ(read(array_of(column(type)), numbers + "]"), "unchanged");
    EXPECT_NE(read(array_of(column(type)), numbers + "1]"), "unchanged");
  }
}

TEST(Debezium, AsAvro) {
  const Schemas schemas = {avro(R"({"type": "record", "name": "Envelope", "fields": [
      {"name": "before", "type": ["null", {"type": "record", "name": "Value", "fields": [
        {"name": "id", "type": "int"},
        {"name": "v", "type": {"type": "long", "connect.name": "io.debezium.time.Timestamp"}}]}]},
      {"name": "after", "type": ["null", "Value"]}, {"name": "op", "type": "string"}]})"),
                           avro(R"({"type": "record", "name": "Key", "fields": [
                                      {"name": "id", "type": "int"}]})")};
  Decoder decode = decoder_of(column(OLAP_TIMESTAMP), schemas);
  const std::string row = zigzag(1) + zigzag(3) + zigzag(946'684'800'001);
  EXPECT_EQ(decode(frame(1) + zigzag(0) + row + avro_text("c")), "3|1000");
  EXPECT_EQ(decode(frame(1) + row + zigzag(0) + avro_text("d")), "delete 3|NULL");
  EXPECT_EQ(decode(message_of({}, frame(2) + zigzag(3))), "delete 3|NULL");
}

}  // namespace
}  // namespace olap::testing
