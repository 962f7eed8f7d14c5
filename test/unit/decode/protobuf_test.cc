#include "unit/decode/expectations.h"

namespace olap::testing {
namespace {

const std::string kFirstMessage = frame(1) + zigzag(0);

std::string read_file(const std::string& file, const std::string& message,
                      const OlapStreamColumn& into = column(OLAP_TEXT, "v", "_value")) {
  return Decoder({into}, options_for(OLAP_FORMAT_PROTOBUF), {protobuf(file)})(message);
}

// The whole message as JSON.
std::string read(const std::string& fields, const std::string& bytes) {
  return read_file(R"(syntax = "proto3";
                      import "google/protobuf/timestamp.proto";
                      import "google/protobuf/duration.proto";
                      import "google/protobuf/wrappers.proto";
                      import "google/protobuf/struct.proto";
                      import "google/type/date.proto";
                      import "google/type/timeofday.proto";
                      import "confluent/meta.proto";
                      import "confluent/type/decimal.proto";
                      message M {)" +
                       fields + "} enum E { A = 0; B = 1; }",
                   kFirstMessage + bytes);
}

TEST(Protobuf, Scalars) {
  EXPECT_EQ(
      read("int32 a = 1; uint64 b = 2; sint64 c = 3; sfixed32 d = 4; double e = 5; "
           "bytes f = 6; E g = 7; E h = 800;",
           proto_number(1, -1) + proto_number(2, -1) + proto_number(3, 3) + "\x25" + fixed(-7) +
               "\x29" + fixed(0.1) + proto_text(6, "\xFF") + proto_number(7, 1) +
               proto_number(800, 9)),
      R"('{"a":-1,"b":18446744073709551615,"c":-2,"d":-7,"e":0.1,"f":"\\xff","g":"B","h":9}')");
}

TEST(Protobuf, AnAbsentFieldIsZeroUnlessItHasPresence) {
  EXPECT_EQ(read("int32 a = 1; string b = 2; optional int32 c = 3; M d = 4; repeated int32 e = 5; "
                 "oneof o { bool f = 6; } E g = 7;",
                 proto_text(99, "unknown")),
            R"('{"a":0,"b":"","c":null,"d":null,"e":[],"f":null,"g":"A"}')");
  EXPECT_EQ(read_file(R"(syntax = "proto2"; message M { optional sint32 a = 1 [default = -5];
                         optional string b = 2 [default = "x"]; optional int32 c = 3; })",
                      kFirstMessage),
            R"('{"a":-5,"b":"x","c":null}')");
}

TEST(Protobuf, RepeatedOccurrencesMerge) {
  EXPECT_EQ(
      read("repeated int32 a = 1; int32 b = 2;", proto_text(1, "\x01\x02") + proto_number(2, 8) +
                                                     proto_number(1, 3) + proto_number(2, 9)),
      R"('{"a":[1,2,3],"b":9}')");
  const std::string pair = "message P { int32 x = 1; int32 y = 2; } ";
  const std::string x = proto_text(1, proto_number(1, 1));
  const std::string y = proto_text(1, proto_number(2, 2));
  EXPECT_EQ(read(pair + "P p = 1;", x + y), R"('{"p":{"x":1,"y":2}}')");
  EXPECT_EQ(read(pair + "oneof o { P p = 1; int32 n = 2; }", x + proto_number(2, 5) + y),
            R"('{"p":{"x":0,"y":2},"n":null}')");
}

TEST(Protobuf, Maps) {
  EXPECT_EQ(read("map<int32, string> a = 1; map<string, int32> b = 2;",
                 proto_text(1, proto_number(1, 4) + proto_text(2, "x")) + proto_text(2, "")),
            R"('{"a":{"4":"x"},"b":{"":0}}')");
}

TEST(Protobuf, WellKnownTypes) {
  EXPECT_EQ(read("google.protobuf.Timestamp a = 1; google.protobuf.Duration b = 2; "
                 "google.protobuf.Int32Value c = 3; google.type.Date d = 4; "
                 "google.type.TimeOfDay e = 5; "
                 "confluent.type.Decimal f = 6 [(confluent.field_meta) = { doc: \"x\" }];",
                 proto_text(1, proto_number(1, 60) + proto_number(2, 5)) +
                     proto_text(2, proto_number(1, -1) + proto_number(2, -500'000'000)) +
                     proto_text(3, "") +
                     proto_text(4, proto_number(1, 24) + proto_number(2, 2) + proto_number(3, 3)) +
                     proto_text(5, proto_number(1, 9) + proto_number(4, 1000)) +
                     proto_text(6, proto_text(1, "\x30\x39") + proto_number(3, 2))),
            R"('{"a":"1970-01-01T00:01:00.000000005Z","b":"-00:00:01.500000000","c":0,)"
            R"("d":"0024-02-03","e":"09:00:00.000001000","f":123.45}')");
  const auto entry = [](const std::string& name, const std::string& value) {
    return proto_text(1, proto_text(1, name) + proto_text(2, value));
  };
  EXPECT_EQ(read("google.protobuf.Struct s = 1;",
                 proto_text(1, entry("n", proto_number(1, 0)) +
                                   entry("l", proto_text(6, proto_text(1, proto_text(3, "x")))))),
            R"('{"s":{"n":null,"l":["x"]}}')");
}

TEST(Protobuf, ANumberColumnGetsTheNumberOfAnEnum) {
  EXPECT_EQ(read_file("syntax = 'proto3'; message M { E v = 1; } enum E { A = 0; B = 1; }",
                      kFirstMessage + proto_number(1, 1), column(OLAP_INT32)),
            "1");
}

TEST(Protobuf, IndexesChooseTheMessageType) {
  const std::string file =
      "syntax = 'proto3'; message A {} "
      "message B { map<int32, int32> m = 1; message C { int32 c = 1; } }";
  EXPECT_EQ(read_file(file, frame(1) + zigzag(2) + zigzag(1) + zigzag(0)), R"('{"c":0}')");
  expect_rejected(read_file(file, frame(1) + zigzag(1) + zigzag(2)), "indexes");
}

// A registry spells maps so if the schema came from generated code.
TEST(Protobuf, IndexesCountAMapEntryThatIsWrittenOut) {
  const std::string file =
      "syntax = 'proto3'; message B { repeated MEntry m = 1; "
      "message MEntry { option map_entry = true; int32 key = 1; int32 value = 2; } "
      "message C { int32 c = 1; } }";
  EXPECT_EQ(read_file(file, frame(1) + zigzag(2) + zigzag(0) + zigzag(1)), R"('{"c":0}')");
}

TEST(Protobuf, AFieldOfAnotherTypeIsNotTakenForZero) {
  expect_rejected(read("int32 a = 1;", proto_text(1, "x")), "\"a\" does not have the type");
  EXPECT_EQ(read("int32 a = 1;", proto_number(1, int64_t{1} << 32)), R"('{"a":4294967296}')");
  expect_rejected(read("string a = 1;", proto_text(1, "xyz").substr(0, 4)), "ends early");
  expect_rejected(read("", std::string(2, '\0')), "not Protobuf");
}

TEST(Protobuf, Limits) {
  std::string nested;
  std::string schema;
  for (int level = 0; level < 200; ++level) {
    nested = proto_text(1, nested);
    schema += "message M {";
  }
  expect_rejected(read("M m = 1;", nested), "nested more than 128");
  expect_rejected(refusal_of(protobuf, schema + std::string(200, '}')), "nested more than 32");
}

TEST(Protobuf, InvalidSchemas) {
  expect_rejected(refusal_of(protobuf, "syntax = 'proto3';\nmessage {"), "line 2");
  expect_rejected(refusal_of(protobuf, "syntax = 'proto3'; import 'x'; message M { X x = 1; }"),
                  "\"X\" is not defined");
}

}  // namespace
}  // namespace olap::testing
