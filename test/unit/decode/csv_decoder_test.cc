#include "unit/decode/expectations.h"

namespace olap::testing {
namespace {

const std::vector<OlapStreamColumn> kColumns = {column(OLAP_TEXT, "a"), column(OLAP_INT32, "n"),
                                                column(OLAP_TEXT, "b")};

TEST(CsvDecoder, QuotesAndNulls) {
  Decoder decode(kColumns, options_for(OLAP_FORMAT_CSV));
  EXPECT_EQ(decode("x,1,y"), "'x'|1|'y'");
  EXPECT_EQ(decode("\"\",2,"), "''|2|NULL");
  EXPECT_EQ(decode("\"a,\"\"b\"\"\nc\",\"3\", \"d\" "), "'a,\"b\"\nc'|3|'d'");
  EXPECT_EQ(decode("5\" x 3\",, z "), "'5\" x 3\"'|NULL|' z '");
  EXPECT_EQ(decode("\xEF\xBB\xBF\"x\",1,y\r\n"), "'x'|1|'y'");
}

TEST(CsvDecoder, HeadersAndEmptyLinesAreSkipped) {
  Decoder decode(kColumns, options_for(OLAP_FORMAT_CSV));
  for (const char* line : {"a,n,b", "\"A\", N, B\r\n", "\r\n", ",,", " "}) {
    EXPECT_EQ(decode(line), "skipped") << line;
  }
  EXPECT_EQ(Decoder({column(OLAP_TEXT, "a")}, options_for(OLAP_FORMAT_CSV))("a"), "'a'");
}

TEST(CsvDecoder, AHeaderInAnotherOrderIsNoRow) {
  Decoder decode({column(OLAP_TEXT, "a"), column(OLAP_TEXT, "b")}, options_for(OLAP_FORMAT_CSV));
  expect_rejected(decode("B,a"), "another order");
  EXPECT_EQ(decode("a,a"), "'a'|'a'");
}

TEST(CsvDecoder, ALineOfTheWrongShape) {
  Decoder decode(kColumns, options_for(OLAP_FORMAT_CSV));
  EXPECT_EQ(decode("x;y,1"), "'x;y'|1|missing");
  expect_rejected(decode("x,1,y,"), "more than 3 fields");
  expect_rejected(decode("x;1;y"), "separated by \";\"");
  expect_rejected(decode("x\t1,5\ty"), "separated by tabs");
  expect_rejected(decode("\"x\";1;y"), "csv_delimiter");
  expect_rejected(decode("x,1,y\nx,2,y"), "more than one line");
  expect_rejected(decode("x,1,\"y"), "does not end");
  expect_rejected(decode("\xE9,1,y"), "not UTF-8");
  expect_rejected(decode(std::string("x\0,1,y", 6)), "NUL");
}

TEST(CsvDecoder, Options) {
  const char* names[] = {"B", "unused", "n"};
  OlapDecoderOptions options = options_for(OLAP_FORMAT_CSV);
  options.csv = {.delimiter = '\t', .null_text = "\\N", .names = names, .name_count = 3};
  Decoder decode(kColumns, options);
  EXPECT_EQ(decode("\tx\t\\N"), "missing|NULL|''");
  EXPECT_EQ(decode("\"\\N\"\t\t4"), "missing|4|'\\N'");
}

TEST(CsvDecoder, TypesAndTheEnvelope) {
  Decoder decode({column(OLAP_INT64, "o", "_offset"), column(OLAP_BOOL, "b"),
                  column(OLAP_FLOAT64, "f"), column(OLAP_DATE, "d"), opaque(OLAP_SYNTAX_JSON, "j")},
                 options_for(OLAP_FORMAT_CSV));
  EXPECT_EQ(decode("f,1.5,20240203,\"{\"\"a\"\": 1}\""), "0|0|1.5|input 20240203|input {\"a\": 1}");
  expect_rejected(decode("t,1,1700000000,1"), "time_unit");
}

}  // namespace
}  // namespace olap::testing
