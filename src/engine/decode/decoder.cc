#include "engine/decode/decoder.h"

#include <algorithm>
#include <utility>

using olap::BadMessage;
using olap::Field;

namespace {

constexpr Field kNullField{.kind = Field::kNull, .text = {}, .json = {}};

uint32_t schema_id_of(OlapBytes framed) {
  uint32_t id = 0;
  for (size_t i = 1; i < olap::kFrameBytes; ++i) {
    id = id << 8 | static_cast<uint8_t>(framed.data[i]);
  }
  return id;
}

}  // namespace

OlapDecoder::OlapDecoder(const OlapDecoderOptions& options,
                         std::unique_ptr<olap::SchemaSource> schemas)
    : fields_(options.column_count), schemas_(std::move(schemas)) {
  for (OlapStreamColumn column : std::span(options.columns, options.column_count)) {
    const Source source = source_of(column);
    if (source == kTimestamp) {
      column.time_unit = OLAP_TIME_UNIT_MILLISECONDS;
    }
    columns_.push_back({.name = source == kNone ? "" : column.name,
                        .source = source,
                        .has_source_option = column.source != nullptr,
                        .paths = source == kField ? paths_of(column) : std::vector<Path>(),
                        .converter = olap::FieldConverter(column, options)});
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

// Flattened messages have keys with dots in them, so a source may be one key or several.
std::vector<OlapDecoder::Path> OlapDecoder::paths_of(const OlapStreamColumn& column) {
  if (column.source == nullptr) {
    return {{column.name}};
  }
  Path keys(1);
  for (const char c : std::string_view(column.source)) {
    if (c == '.') {
      keys.emplace_back();
    } else {
      keys.back() += c;
    }
  }
  return keys.size() == 1 ? std::vector<Path>(1, keys) : std::vector<Path>{{column.source}, keys};
}

// A bytea column takes the bytes as they are.
bool OlapDecoder::has_structured(Source source) const {
  return std::ranges::any_of(columns_, [&](const Column& column) {
    return column.source == source &&
           (source == kField || column.converter.column().syntax != OLAP_SYNTAX_BYTEA);
  });
}

void OlapDecoder::request_schemas(std::span<const OlapMessage> messages) {
  if (!schemas_) {
    return;
  }
  const bool wants_keys = has_structured(kKey);
  const bool wants_values = has_structured(kField) || has_structured(kValue);
  for (const OlapMessage& message : messages) {
    if (olap::is_framed(message.key) && (wants_keys || reads_key(message))) {
      schemas_->request(schema_id_of(message.key));
    }
    if (olap::is_framed(message.value) && wants_values) {
      schemas_->request(schema_id_of(message.value));
    }
  }
}

bool OlapDecoder::awaits_schemas(int64_t patience_ms) const {
  return schemas_ && schemas_->is_awaited(patience_ms);
}

const olap::Schema* OlapDecoder::schema_of(OlapBytes bytes) {
  return schemas_ && olap::is_framed(bytes) ? &schemas_->find(schema_id_of(bytes)) : nullptr;
}

std::string_view OlapDecoder::to_json(const olap::Schema& schema, OlapBytes framed,
                                      const olap::Selection& selection) {
  writer_.start(framed.size);
  schema.write_json({framed.data + olap::kFrameBytes, framed.size - olap::kFrameBytes}, selection,
                    writer_);
  return arena_.copy(writer_.text());
}

void OlapDecoder::decode(std::span<const OlapMessage> messages, OlapDecodedMessage* results) {
  arena_.reset();
  auto* rows = arena_.allocate<OlapValue>(messages.size() * columns_.size());
  for (size_t i = 0; i < messages.size(); ++i) {
    OlapDecodedMessage& result = results[i];
    result = {OLAP_REJECTED, rows + i * columns_.size(), nullptr, OLAP_NO_POSITION, 0, false};
    try {
      result.outcome = decode_row(messages[i], result.row);
      locate(result);
    } catch (const BadMessage& bad) {
      const std::string_view reason = bad.what();
      result.reason = arena_.copy({reason.data(), reason.size() + 1}).data();
    }
  }
}

OlapOutcome OlapDecoder::decode_row(const OlapMessage& message, OlapValue* row) {
  const size_t size = message.key.size + message.value.size;
  if (message.value.size == 0 && !reads_key(message)) {
    return OLAP_SKIPPED;
  }
  if (size > OLAP_MAX_MESSAGE_BYTES) {
    throw BadMessage("the message has " + std::to_string(size) + " bytes; the limit is " +
                     std::to_string(OLAP_MAX_MESSAGE_BYTES));
  }
  std::ranges::fill(fields_, Field{});
  const OlapOutcome outcome = read_fields(message, fields_);
  if (outcome == OLAP_SKIPPED || outcome == OLAP_REMOVES_ALL) {
    return outcome;
  }
  bool unfinished = false;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    try {
      if (outcome == OLAP_REMOVES_KEY && !column.converter.column().is_key) {
        fields_[i] = kNullField;
      } else if (column.source != kField) {
        fields_[i] = envelope_field(message, column);
      }
      row[i] = convert(column.converter, fields_[i]);
    } catch (const BadMessage& bad) {
      throw BadMessage("column \"" + column.name + "\": " + bad.what());
    }
    unfinished = unfinished || row[i].kind >= OLAP_VALUE_MISSING;
  }
  return outcome == OLAP_DECODED && unfinished ? OLAP_DECODED_UNFINISHED : outcome;
}

Field OlapDecoder::envelope_field(const OlapMessage& message, const Column& column) {
  switch (column.source) {
    case kKey:
      return bytes_field(message.key, column);
    case kValue:
      return bytes_field(message.value, column);
    case kPartition:
      return number_field(message.partition);
    case kOffset:
      return number_field(message.offset);
    case kTimestamp:
      return message.timestamp < 0 ? kNullField : number_field(message.timestamp);
    default:
      return kNullField;
  }
}

inline OlapValue OlapDecoder::convert(const olap::FieldConverter& converter, const Field& field) {
  if (field.kind == Field::kArray && converter.is_array()) {
    return olap::unparsed_value(json_.to_array_literal(field, converter));
  }
  if (field.kind == Field::kObject && converter.is_array()) {
    throw BadMessage("an object is not an array");
  }
  return converter.convert(field, arena_);
}

Field OlapDecoder::bytes_field(OlapBytes bytes, const Column& column) {
  if (bytes.data == nullptr) {
    return kNullField;
  }
  std::string_view text(bytes.data, bytes.size);
  if (column.converter.column().syntax == OLAP_SYNTAX_BYTEA) {
    text = arena_.copy(olap::to_bytea_text(text));
  } else if (const olap::Schema* schema = schema_of(bytes)) {
    return json_.read_value(to_json(*schema, bytes, olap::Selection::everything()));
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
