#include <limits>

#include "unit/decode/expectations.h"

namespace olap::testing {
namespace {

std::string record(const std::string& fields) {
  return R"({"type": "record", "name": "R", "namespace": "n", "fields": [)" + fields + "]}";
}

// Of a record whose one field is `v`.
std::string read(const std::string& type, const std::string& bytes,
                 const OlapStreamColumn& into = column(OLAP_TEXT)) {
  const Schemas schemas = {avro(record(R"({"name": "v", "type": )" + type + "}"))};
  return Decoder({into}, options_for(OLAP_FORMAT_AVRO), schemas)(frame(1) + bytes);
}

std::string logical(const std::string& type, const std::string& name,
                    const std::string& more = "") {
  return R"({"type": ")" + type + R"(", "logicalType": ")" + name + "\"" + more + "}";
}

TEST(Avro, Primitives) {
  EXPECT_EQ(read(R"("long")", zigzag(INT64_MIN)), "'-9223372036854775808'");
  EXPECT_EQ(read(R"("boolean")", "\x01", column(OLAP_BOOL)), "1");
  EXPECT_EQ(read(R"("float")", fixed(0.1F)), "'0.1'");
  EXPECT_EQ(read(R"("double")", fixed(0.1 + 0.2)), "'0.30000000000000004'");
  EXPECT_EQ(read(R"("double")", fixed(-std::numeric_limits<double>::infinity())), "'-Infinity'");
  EXPECT_EQ(read(R"("string")", avro_text("é\"\\\n")), "'é\"\\\n'");
  EXPECT_EQ(read(R"("bytes")", avro_text("\xFF!"), opaque(OLAP_SYNTAX_BYTEA)), "input \\xff21");
  EXPECT_EQ(read(R"(["int", "null"])", zigzag(1)), "NULL");
  EXPECT_EQ(read(R"({"type": "enum", "name": "E", "symbols": ["A", "B"]})", zigzag(1)), "'B'");
}

TEST(Avro, AValueThatDoesNotFitIsNotCut) {
  EXPECT_EQ(read(R"("long")", zigzag(int64_t{1} << 32), column(OLAP_INT32)), "input 4294967296");
  EXPECT_EQ(read(R"("double")", fixed(1.5), column(OLAP_INT32)), "input 1.5");
  EXPECT_EQ(read(R"("double")", fixed(1e300), column(OLAP_FLOAT32)), "input 1e+300");
  expect_rejected(read(R"("string")", avro_text(std::string("a\0b", 3))), "NUL");
  expect_rejected(read(R"("long")", zigzag(5), column(OLAP_TIMESTAMP)), "time_unit");
}

TEST(Avro, Times) {
  EXPECT_EQ(read(logical("int", "date"), zigzag(19'782)), "'2024-02-29'");
  EXPECT_EQ(read(logical("int", "date"), zigzag(-719'163)), "'0001-12-31 BC'");
  EXPECT_EQ(read(logical("int", "time-millis"), zigzag(3'723'004)), "'01:02:03.004'");
  EXPECT_EQ(read(logical("long", "timestamp-micros"), zigzag(-1)), "'1969-12-31T23:59:59.999999Z'");
  EXPECT_EQ(read(logical("long", "local-timestamp-millis"), zigzag(0)), "'1970-01-01T00:00:00'");
  EXPECT_EQ(read(logical("long", "timestamp-millis"), zigzag(77), column(OLAP_INT64)), "77");
  EXPECT_EQ(read(logical("fixed", "duration", R"(, "name": "D", "size": 12)"),
                 fixed(1) + fixed(2) + fixed(3500)),
            "'1 mons 2 days 00:00:03.500'");
  expect_rejected(read(logical("long", "timestamp-millis"), zigzag(INT64_MAX)), "30,000 years");
}

TEST(Avro, DecimalsAndUuids) {
  const std::string cents = logical("bytes", "decimal", R"(, "precision": 40, "scale": 2)");
  EXPECT_EQ(read(cents, avro_text("\x30\x39")), "'123.45'");
  EXPECT_EQ(read(cents, avro_text("\xFF")), "'-0.01'");
  EXPECT_EQ(read(cents, avro_text("\x80" + std::string(7, '\0'))), "'-92233720368547758.08'");
  EXPECT_EQ(read(cents, avro_text("\x80" + std::string(15, '\0'))),
            "'-1701411834604692317316873037158841057.28'");
  EXPECT_EQ(read(cents, avro_text(std::string(16, '\0'))), "'0.00'");
  expect_rejected(read(cents, avro_text(std::string(1025, '1'))), "the limits are");
  EXPECT_EQ(read(logical("fixed", "uuid", R"(, "name": "U", "size": 16)"), "ABCDEFGHIJKLMNOP"),
            "'41424344-4546-4748-494a-4b4c4d4e4f50'");
}

TEST(Avro, ArraysAndMapsInBlocks) {
  const std::string blocks = zigzag(1) + zigzag(7) + zigzag(-2) + zigzag(2) + zigzag(8) + zigzag(9);
  EXPECT_EQ(read(R"({"type": "array", "items": "int"})", blocks + zigzag(0),
                 array_of(column(OLAP_INT32))),
            "input {7,8,9}");
  EXPECT_EQ(
      read(R"({"type": "map", "values": "int"})",
           zigzag(1) + avro_text("k") + zigzag(5) + zigzag(0), column(OLAP_INT32, "v", "v.k")),
      "5");
}

TEST(Avro, EachMessageIsReadByItsOwnSchema) {
  const Schemas versions = {
      avro(record(R"({"name": "ID", "type": "int"}, {"name": "gone", "type": "string"})")),
      avro(record(R"({"name": "user", "type": {"type": "record", "name": "U", "fields": [
                        {"name": "x", "type": "double"}, {"name": "age", "type": "int"}]}},
                     {"name": "key", "aliases": ["id"], "type": "long"})"))};
  Decoder decode({column(OLAP_INT64, "id"), column(OLAP_INT32, "age", "user.age")},
                 options_for(OLAP_FORMAT_AVRO), versions);
  EXPECT_EQ(decode(frame(1) + zigzag(1) + avro_text("\xFF is never read")), "1|missing");
  EXPECT_EQ(decode(frame(2) + fixed(0.5) + zigzag(30) + zigzag(2)), "2|30");
}

TEST(Avro, KeysAndWholeValues) {
  const Schemas schemas = {avro(record(R"({"name": "a", "type": "int"})")), avro(R"("string")")};
  Decoder decode({column(OLAP_TEXT, "k", "_key"), opaque(OLAP_SYNTAX_JSON, "v", "_value")},
                 options_for(OLAP_FORMAT_AVRO), schemas);
  const std::string value = frame(1) + zigzag(4);
  EXPECT_EQ(decode(message_of(value, frame(2) + avro_text("k1"))), R"('k1'|input {"a":4})");
  EXPECT_EQ(decode(message_of(value, "plain")), R"('plain'|input {"a":4})");
}

TEST(Avro, MessagesThatDoNotMatchTheirSchema) {
  expect_rejected(read(R"("string")", zigzag(9) + "short"), "ends early");
  expect_rejected(read(R"("string")", zigzag(-1)), "ends early");
  expect_rejected(read(R"("int")", zigzag(1) + "x"), "bytes follow");
  expect_rejected(read(R"(["int", "null"])", zigzag(2)), "branch");
  expect_rejected(read(R"("long")", std::string(9, '\xFF') + "\x02"), "64 bits");
  expect_rejected(read(R"("string")", avro_text("\xFF")), "not UTF-8");
  Decoder decode({column(OLAP_TEXT)}, options_for(OLAP_FORMAT_AVRO), {avro(R"("int")")});
  expect_rejected(decode(R"({"v": 1})"), "zero byte");
  expect_rejected(decode(frame(1) + zigzag(1)), "not a record");
}

TEST(Avro, AFewBytesCannotStandForEndlessWork) {
  for (const OlapStreamColumn& into : {column(OLAP_TEXT), column(OLAP_TEXT, "other")}) {
    expect_rejected(read(R"({"type": "array", "items": "null"})", zigzag(INT64_MAX), into),
                    "unfolds");
    expect_rejected(read(R"("R")", "", into), "nested more than 128");
  }
}

TEST(Avro, InvalidSchemas) {
  expect_rejected(refusal_of(avro, record(R"({"name": "v", "type": "Other"})")), "not defined");
  expect_rejected(refusal_of(avro, R"([["int"]])"), "union");
  expect_rejected(refusal_of(avro, R"({"type": "fixed", "name": "F", "size": -1})"), "size");
  expect_rejected(refusal_of(avro, R"("int"], ["int")"), "invalid JSON");
}

}  // namespace
}  // namespace olap::testing
