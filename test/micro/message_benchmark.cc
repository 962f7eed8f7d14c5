// Decoding the same five-column message in each format.
#include <benchmark/benchmark.h>

#include "unit/decode/decoding.h"

namespace olap::testing {
namespace {

constexpr size_t kSliceMessages = 512;
constexpr int64_t kMillis = 1'709'287'200'500;
const std::string kUrl = "https://example.com/shop/item/1234";
const std::string kRow = R"({"id":123456,"ts":"2024-03-01T10:00:00.500Z","url":")" + kUrl +
                         R"(","country":"DE","amount":12.5})";

void decode(benchmark::State& state, OlapFormat format, const std::string& value) {
  const Schemas schemas = {
      avro(R"({"type": "record", "name": "R", "fields": [{"name": "id", "type": "long"},
          {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
          {"name": "url", "type": "string"}, {"name": "country", "type": "string"},
          {"name": "amount", "type": "double"}]})"),
      protobuf(R"(syntax = "proto3"; import "google/protobuf/timestamp.proto";
          message M { int64 id = 1; google.protobuf.Timestamp ts = 2; string url = 3;
                      string country = 4; double amount = 5; })")};
  Decoder decoder(
      {key(column(OLAP_INT64, "id")), column(OLAP_TIMESTAMPTZ, "ts"), column(OLAP_TEXT, "url"),
       column(OLAP_TEXT, "country"), column(OLAP_FLOAT64, "amount")},
      options_for(format), schemas);
  const std::vector<OlapMessage> messages(kSliceMessages, message_of(value));
  std::vector<OlapDecodedMessage> results(kSliceMessages);
  for (auto _ : state) {
    decoder.engine().decode(messages, results.data());
  }
  if (results[0].outcome != OLAP_DECODED) {
    state.SkipWithError("the message is not decoded in full");
  }
  state.SetItemsProcessed(static_cast<int64_t>(state.iterations() * kSliceMessages));
}

BENCHMARK_CAPTURE(decode, json, OLAP_FORMAT_JSON, kRow);
BENCHMARK_CAPTURE(decode, csv, OLAP_FORMAT_CSV,
                  "123456,2024-03-01T10:00:00.500Z," + kUrl + ",DE,12.5");
BENCHMARK_CAPTURE(decode, avro, OLAP_FORMAT_AVRO,
                  frame(1) + zigzag(123456) + zigzag(kMillis) + avro_text(kUrl) + avro_text("DE") +
                      fixed(12.5));
BENCHMARK_CAPTURE(decode, protobuf, OLAP_FORMAT_PROTOBUF,
                  frame(2) + zigzag(0) + proto_number(1, 123456) +
                      proto_text(2,
                                 proto_number(1, kMillis / 1000) + proto_number(2, 500'000'000)) +
                      proto_text(3, kUrl) + proto_text(4, "DE") + "\x29" + fixed(12.5));
BENCHMARK_CAPTURE(decode, debezium, OLAP_FORMAT_DEBEZIUM,
                  R"({"before":null,"after":)" + kRow + R"(,"source":{"lsn":1},"op":"c"})");

}  // namespace
}  // namespace olap::testing
