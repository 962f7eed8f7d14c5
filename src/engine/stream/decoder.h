// Turns messages into rows: what every format shares.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/stream/field.h"

// A format finds the fields of a message's value.
struct OlapDecoder {
 public:
  explicit OlapDecoder(const OlapDecoderOptions& options);
  OlapDecoder(const OlapDecoder&) = delete;
  OlapDecoder& operator=(const OlapDecoder&) = delete;
  virtual ~OlapDecoder() = default;

  void decode(std::span<const OlapMessage> messages, OlapDecodedMessage* results);

 protected:
  // False for a column that is left out, or filled from the message's key, offset and so on.
  [[nodiscard]] bool reads_field(int column) const { return columns_[column].source == kField; }
  olap::Arena& arena() { return arena_; }

  // Fills the fields that the value has, one for each column. False to skip the message.
  virtual bool read_fields(std::string_view value, std::span<olap::Field> fields) = 0;
  virtual std::string_view to_array_literal(const olap::Field& array,
                                            const olap::FieldConverter& converter) = 0;

 private:
  enum Source : uint8_t { kNone, kField, kKey, kValue, kPartition, kOffset, kTimestamp };

  struct Column {
    std::string name;
    Source source;
    olap::FieldConverter converter;
  };

  static Source source_of(const OlapStreamColumn& column);
  OlapOutcome decode_row(const OlapMessage& message, OlapValue* row);
  OlapValue convert(const OlapMessage& message, const Column& column, const olap::Field& field);
  olap::Field bytes_field(OlapBytes bytes, const Column& column);
  olap::Field number_field(int64_t number);

  std::vector<Column> columns_;
  std::vector<olap::Field> fields_;
  olap::Arena arena_;
};
