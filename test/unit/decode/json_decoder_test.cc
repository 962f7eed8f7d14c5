#include <string>
#include <vector>

#include "unit/decode/expectations.h"

namespace olap::testing {
namespace {

OlapDecoderOptions neither_utc_nor_utf8() {
  OlapDecoderOptions options = options_for(OLAP_FORMAT_JSON);
  options.zone_is_utc = false;
  options.database_is_utf8 = false;
  return options;
}

void expect_values(const OlapStreamColumn& of,
                   const std::vector<std::pair<std::string, std::string>>& cases) {
  Decoder decode({of});
  for (const auto& [json, expected] : cases) {
    EXPECT_EQ(decode.value(json), expected) << json;
  }
}

TEST(JsonDecoder, IntegersAreExactOrLeftToPostgres) {
  expect_values(column(OLAP_INT32), {{"-7", "-7"},
                                     {"\"42\"", "42"},
                                     {"7.0", "7"},
                                     {"1.5e3", "1500"},
                                     {"1.5", "input 1.5"},
                                     {"1e-400", "input 1e-400"},
                                     {"1e99999999999", "input 1e99999999999"},
                                     {"2147483647", "2147483647"},
                                     {"2147483648", "input 2147483648"},
                                     {"\"\"", "input "},
                                     {"true", "input true"},
                                     {"null", "NULL"}});
  expect_values(column(OLAP_INT64), {{"-9223372036854775808", "-9223372036854775808"},
                                     {"9007199254740993.0", "9007199254740993"},
                                     {"9223372036854775808", "input 9223372036854775808"}});
}

TEST(JsonDecoder, NumericsKeepTheirDigits) {
  expect_values(column(OLAP_NUMERIC), {{"1.10", "110e-2"},
                                       {"\"-0.5\"", "-5e-1"},
                                       {"1e999", "input 1e999"},
                                       {"12345678901234567890.5", "input 12345678901234567890.5"}});
  OlapStreamColumn money = column(OLAP_NUMERIC);
  money.precision = 4;
  money.scale = 2;
  expect_values(
      money,
      {{"3", "300e-2"}, {"-1.005", "-101e-2"}, {"99.994", "9999e-2"}, {"99.995", "input 99.995"}});
}

TEST(JsonDecoder, FloatsThatOverflowOrUnderflowAreLeftToPostgres) {
  expect_values(column(OLAP_FLOAT32), {{"0.25", "0.25"},
                                       {"1e39", "input 1e39"},
                                       {"1e-60", "input 1e-60"},
                                       {"\"NaN\"", "input NaN"}});
}

TEST(JsonDecoder, Text) {
  expect_values(column(OLAP_TEXT), {{R"("a\n\u00e9\ud83d\ude00")", "'a\né😀'"},
                                    {R"("")", "''"},
                                    {"1.50", "'1.50'"},
                                    {R"({"a": [1]} )", R"('{"a": [1]}')"}});
  expect_values(with(column(OLAP_TEXT), &OlapStreamColumn::precision, 2),
                {{"\"ab\"", "'ab'"}, {"\"abc\"", "input abc"}});
  Decoder decode({column(OLAP_TEXT)}, neither_utc_nor_utf8());
  EXPECT_EQ(decode.value("\"é\""), "input é");
  expect_rejected(decode.value(R"("a\u0000")"), "column \"v\": PostgreSQL cannot store the NUL");
  expect_rejected(decode.value(R"("\ud83d")"), "invalid JSON");
  expect_rejected(decode.value(R"("\ude00")"), "invalid JSON");
}

TEST(JsonDecoder, IsoTimes) {
  expect_values(column(OLAP_TIMESTAMPTZ), {{"\"2000-01-01T00:00:01.5Z\"", "1500000"},
                                           {"\"2000-01-01 05:30:00+05:30\"", "0"},
                                           {"\"1999-12-31T22:00:00.123456789-02\"", "123457"},
                                           {"\"2000-01-02\"", "86400000000"},
                                           {"\"2001-02-29\"", "input 2001-02-29"},
                                           {"\"Jan 2 2000\"", "input Jan 2 2000"}});
  expect_values(column(OLAP_DATE), {{"\"1999-12-31\"", "-1"}});
  expect_values(with(column(OLAP_TIMESTAMP), &OlapStreamColumn::precision, 0),
                {{"\"2000-01-01T00:00:00.5\"", "1000000"}});
  Decoder elsewhere({column(OLAP_TIMESTAMPTZ)}, neither_utc_nor_utf8());
  EXPECT_EQ(elsewhere.value("\"2000-01-01T00:00:00\""), "input 2000-01-01T00:00:00");
}

TEST(JsonDecoder, NumbersAreTimesOnlyWithAUnit) {
  const auto in = [](OlapType type, OlapTimeUnit unit) {
    return with(column(type), &OlapStreamColumn::time_unit, unit);
  };
  expect_rejected(Decoder({column(OLAP_TIMESTAMPTZ)}).value("946684800"), "time_unit");
  expect_values(in(OLAP_TIMESTAMPTZ, OLAP_TIME_UNIT_SECONDS),
                {{"946684800.25", "250000"}, {"\"946684801\"", "1000000"}});
  expect_values(in(OLAP_TIMESTAMP, OLAP_TIME_UNIT_NANOSECONDS), {{"946684800000001500", "2"}});
  expect_values(in(OLAP_DATE, OLAP_TIME_UNIT_DAYS), {{"10958", "1"}, {"-1", "-10958"}});
  expect_rejected(Decoder({in(OLAP_TIMESTAMP, OLAP_TIME_UNIT_SECONDS)}).value("946684800000"),
                  "years 1 to 9999");
  expect_rejected(Decoder({in(OLAP_DATE, OLAP_TIME_UNIT_SECONDS)}).value("5"), "midnight");
}

TEST(JsonDecoder, Uuids) {
  expect_values(
      column(OLAP_UUID),
      {{"\"41424344-4546-4748-494a-4B4C4D4E4F50\"", "'ABCDEFGHIJKLMNOP'"},
       {"\"4142434-44546-4748-494a-4B4C4D4E4F50\"", "input 4142434-44546-4748-494a-4B4C4D4E4F50"}});
}

TEST(JsonDecoder, ArraysAndJson) {
  const OlapStreamColumn json = opaque(OLAP_SYNTAX_JSON);
  expect_values(array_of(column(OLAP_INT32)),
                {{"[[1, null], [2.0, 3]]", "input {{1,NULL},{2,3}}"}, {"[]", "input {}"}});
  expect_values(array_of(column(OLAP_TEXT)),
                {{R"(["NULL", "a\",\\"])", R"(input {"NULL","a\",\\"})"}});
  expect_values(
      array_of(with(column(OLAP_DATE), &OlapStreamColumn::time_unit, OLAP_TIME_UNIT_DAYS)),
      {{"[1]", R"(input {"1970-01-02T00:00:00Z"})"}});
  expect_values(array_of(json), {{R"([[1], "a"])", R"(input {"[1]","\"a\""})"}});
  expect_values(json, {{R"({"n": 1e999})", R"(input {"n": 1e999})"}, {R"("a")", R"(input "a")"}});
  expect_rejected(Decoder({array_of(column(OLAP_TEXT))}).value("{}"), "not an array");
}

TEST(JsonDecoder, AnExactNameWinsOverAnotherCase) {
  Decoder decode({column(OLAP_INT32, "id"), column(OLAP_INT32, "ID"), column(OLAP_INT32, "n")});
  EXPECT_EQ(decode(R"({"id": 1, "ID": 2, "N": 3})"), "1|2|3");
  EXPECT_EQ(decode(R"({"ID": 2, "id": 1, "Id": 9})"), "1|2|missing");
  EXPECT_EQ(decode(R"({"IDs": 2, "i\u0064": 1, "n": 3, "n": 4})"), "1|1|4");
}

TEST(JsonDecoder, Paths) {
  Decoder decode({column(OLAP_INT32, "a", "user.id"), column(OLAP_TEXT, "user"),
                  column(OLAP_INT32, "b", "items.1.n")});
  EXPECT_EQ(decode(R"({"user": {"Id": 5}, "items": [{"n": 1}, {"n": 2}]})"), R"(5|'{"Id": 5}'|2)");
  EXPECT_EQ(decode(R"({"user.id": 6, "user": null, "items": 3})"), "6|NULL|missing");
}

TEST(JsonDecoder, TheEnvelopeNeedsNoJson) {
  Decoder decode(
      {column(OLAP_TEXT, "k", "_key"), column(OLAP_INT32, "p", "_partition"),
       column(OLAP_INT64, "o", "_offset"), column(OLAP_TIMESTAMPTZ, "t", "_timestamp"),
       with(column(OLAP_OPAQUE, "v", "_value"), &OlapStreamColumn::syntax, OLAP_SYNTAX_BYTEA)});
  EXPECT_EQ(decode({3, 9, 946684800001, {"k", 1}, {"\xff\0", 2}}), "'k'|3|9|1000|input \\xff00");
  EXPECT_EQ(decode({3, 9, -1, {nullptr, 0}, {"a", 1}}), "NULL|3|9|NULL|input \\x61");
  expect_rejected(decode({3, 9, -1, {"\xff", 1}, {"a", 1}}), "not UTF-8");
}

TEST(JsonDecoder, EmptyMessagesAreSkippedAndMarksIgnored) {
  Decoder decode({column(OLAP_INT32)});
  EXPECT_EQ(decode({0, 0, -1, {"k", 1}, {nullptr, 0}}), "skipped");
  EXPECT_EQ(decode(""), "skipped");
  EXPECT_EQ(decode(" \r\n"), "skipped");
  EXPECT_EQ(decode("\xEF\xBB\xBF {\"v\": 1}\r\n"), "1");
}

TEST(JsonDecoder, ChecksThePartsThatNoColumnReads) {
  Decoder decode({column(OLAP_INT32)});
  for (const char* json :
       {R"({"v": 1)", R"({"v": 1} x)", R"({"v": 1}{"v": 2})", R"({"v": 1,})", R"({"x": tru})",
        R"({"x": 01})", R"({"x": [1 2]})", R"({"x": {"a"}})", R"({"x": "a": 1})", R"({"x": "\q"})",
        R"({"x": {"a": 1})", R"({"x": [1}})", R"({"x": NaN})", R"({"x":})", "{\"x\": \"\xff\"}"}) {
    expect_rejected(decode(json), "invalid JSON");
  }
  expect_rejected(decode("[1]"), "not a JSON object");
  EXPECT_EQ(decode(R"({"x": [1e999, 123456789012345678901234567890], "v": 1})"), "1");
}

TEST(JsonDecoder, Limits) {
  Decoder decode({column(OLAP_INT32, "other")});
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(decode.value(nested(OLAP_MAX_MESSAGE_DEPTH - 1)), "missing");
  expect_rejected(decode.value(nested(OLAP_MAX_MESSAGE_DEPTH)), "nested more than 128");
  expect_rejected(decode.value(std::string(OLAP_MAX_MESSAGE_BYTES, '1')), "the limit is");
}

TEST(JsonDecoder, ASchemaIdInFrontIsIgnored) {
  EXPECT_EQ(Decoder({column(OLAP_INT32)})(frame(7) + R"({"v": 1})"), "1");
}

TEST(JsonDecoder, TextIsNotLeftToAnInputFunctionThatWouldCutIt) {
  const OlapStreamColumn byte = with(column(OLAP_OPAQUE), &OlapStreamColumn::max_bytes, 1);
  expect_values(byte, {{R"("a")", "input a"}, {R"("\\351")", R"(input \351)"}});
  expect_rejected(Decoder({byte}).value(R"("\\ab")"), "too long");
  expect_rejected(Decoder({array_of(byte)}).value(R"(["a", "bc"])"), "too long");
}

}  // namespace
}  // namespace olap::testing
