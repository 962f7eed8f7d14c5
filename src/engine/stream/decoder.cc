#include "engine/stream/decoder.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/stream/json_reader.h"

using olap::BadMessage;
using olap::Field;

OlapDecoder::OlapDecoder(const OlapDecoderOptions& options) : fields_(options.column_count) {
  for (OlapStreamColumn column : std::span(options.columns, options.column_count)) {
    const Source source = source_of(column);
    if (source == kTimestamp) {
      column.time_unit = OLAP_TIME_UNIT_MILLISECONDS;
    }
    columns_.push_back(
        {source == kNone ? "" : column.name, source, olap::FieldConverter(column, options)});
  }
}

OlapDecoder::Source OlapDecoder::source_of(const OlapStreamColumn& column) {
  static constexpr std::pair<std::string_view, Source> kNames[] = {{"_key", kKey},
                                                                   {"_value", kValue},
                                                                   {"_partition", kPartition},
                                                                   {"_offset", kOffset},
                                                                   {"_timestamp", kTimestamp}};
  if (column.name == nullptr) {
    return kNone;
  }
  for (const auto& [name, source] : kNames) {
    if (column.source != nullptr && name == column.source) {
      return source;
    }
  }
  return kField;
}

void OlapDecoder::decode(std::span<const OlapMessage> messages, OlapDecodedMessage* results) {
  arena_.reset();
  auto* rows = arena_.allocate<OlapValue>(messages.size() * columns_.size());
  for (size_t i = 0; i < messages.size(); ++i) {
    OlapValue* row = rows + i * columns_.size();
    try {
      results[i] = {decode_row(messages[i], row), row, nullptr};
    } catch (const BadMessage& bad) {
      const std::string_view reason = bad.what();
      results[i] = {OLAP_REJECTED, row, arena_.copy({reason.data(), reason.size() + 1}).data()};
    }
  }
}

OlapOutcome OlapDecoder::decode_row(const OlapMessage& message, OlapValue* row) {
  const size_t size = message.key.size + message.value.size;
  if (message.value.size == 0) {
    return OLAP_SKIPPED;
  }
  if (size > OLAP_MAX_MESSAGE_BYTES) {
    throw BadMessage("the message has " + std::to_string(size) + " bytes; the limit is " +
                     std::to_string(OLAP_MAX_MESSAGE_BYTES));
  }
  std::ranges::fill(fields_, Field{});
  if (!read_fields({message.value.data, message.value.size}, fields_)) {
    return OLAP_SKIPPED;
  }
  bool unfinished = false;
  for (size_t i = 0; i < columns_.size(); ++i) {
    try {
      row[i] = convert(message, columns_[i], fields_[i]);
    } catch (const BadMessage& bad) {
      throw BadMessage("column \"" + columns_[i].name + "\": " + bad.what());
    }
    unfinished = unfinished || row[i].kind >= OLAP_VALUE_MISSING;
  }
  return unfinished ? OLAP_DECODED_UNFINISHED : OLAP_DECODED;
}

OlapValue OlapDecoder::convert(const OlapMessage& message, const Column& column,
                               const Field& field) {
  const olap::FieldConverter& converter = column.converter;
  const Field null{.kind = Field::kNull, .text = {}, .json = {}};
  switch (column.source) {
    case kNone:
      return converter.convert(null, arena_);
    case kKey:
      return converter.convert(
          message.key.data == nullptr ? null : bytes_field(message.key, column), arena_);
    case kValue:
      return converter.convert(bytes_field(message.value, column), arena_);
    case kPartition:
      return converter.convert(number_field(message.partition), arena_);
    case kOffset:
      return converter.convert(number_field(message.offset), arena_);
    case kTimestamp:
      return converter.convert(message.timestamp < 0 ? null : number_field(message.timestamp),
                               arena_);
    case kField:
      break;
  }
  if (field.kind == Field::kArray && converter.is_array()) {
    return olap::unparsed_value(to_array_literal(field, converter));
  }
  if (field.kind == Field::kObject && converter.is_array()) {
    throw BadMessage("an object is not an array");
  }
  return converter.convert(field, arena_);
}

Field OlapDecoder::bytes_field(OlapBytes bytes, const Column& column) {
  std::string_view text(bytes.data, bytes.size);
  if (column.converter.column().syntax == OLAP_SYNTAX_BYTEA) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string hex = "\\x";
    for (const char byte : text) {
      hex += kDigits[(byte >> 4) & 0xF];
      hex += kDigits[byte & 0xF];
    }
    text = arena_.copy(hex);
  } else if (!olap::is_valid_utf8(text)) {
    throw BadMessage("the bytes are not UTF-8; a bytea column can hold them");
  }
  const bool has_nul = text.find('\0') != std::string_view::npos;
  return {.kind = Field::kString, .has_nul = has_nul, .text = text, .json = {}};
}

Field OlapDecoder::number_field(int64_t number) {
  const std::string_view text = arena_.copy(std::to_string(number));
  return {.kind = Field::kNumber, .text = text, .json = text};
}

void olap_decoder_destroy(OlapDecoder* decoder) {
  delete decoder;
}

bool olap_decode(OlapDecoder* decoder, const OlapMessage* messages, size_t count,
                 OlapDecodedMessage* results, OlapError* error) {
  return olap::guarded(error, [&] { decoder->decode({messages, count}, results); });
}
