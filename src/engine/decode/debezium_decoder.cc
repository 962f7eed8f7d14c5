// The format `debezium`: change events, as JSON with or without its schema, or as Avro.
#include <algorithm>
#include <utility>

#include "engine/decode/connect_value.h"
#include "engine/decode/decoder.h"
#include "engine/decode/number_text.h"

namespace olap {
namespace {

// The reader's slots: these, and then a block with a slot for each column for each Place.
enum EventSlot : uint8_t {
  kOperation,
  kLogPosition,
  kTime,
  kSchema,
  kPayload,
  kAfterRow,
  kEventSlots
};
enum Place : uint8_t { kAfter, kBefore, kEvent, kPlaces };

constexpr const char* kPlaceKeys[] = {"after", "before", nullptr};

std::vector<std::string> prefixed(const char* key, std::vector<std::string> path) {
  if (key != nullptr) {
    path.insert(path.begin(), key);
  }
  return path;
}

// An exact name wins over one in another case, as it does among the values.
const JsonNode* find_field(const JsonNode& schema, const std::string& name) {
  const JsonNode* found = nullptr;
  for (const JsonNode& field : schema["fields"].children) {
    const std::string_view own = field["field"].text();
    if (own == name) {
      return &field;
    }
    found = own.size() == name.size() && fold_case(own) == fold_case(name) ? &field : found;
  }
  return found;
}

const JsonNode* find_schema(const JsonNode& root, std::span<const std::string> path) {
  const JsonNode* node = &root;
  for (size_t i = 0; i < path.size() && node != nullptr; ++i) {
    node = (*node)["type"].text() == "array" ? &(*node)["items"] : find_field(*node, path[i]);
  }
  return node;
}

class DebeziumDecoder final : public OlapDecoder {
 public:
  DebeziumDecoder(const OlapDecoderOptions& options, std::unique_ptr<SchemaSource> schemas)
      : OlapDecoder(options, std::move(schemas)),
        slots_(slot_of(kPlaces, 0)),
        connect_(arena(), json()) {
    json().want({"schema"}, kSchema);
    json().want({"payload"}, kPayload);
    want({"op"}, kOperation);
    want({"after"}, kAfterRow);
    want({"source", "lsn"}, kLogPosition);
    want({"source", "ts_ms"}, kTime);
    selection_.add(Path{"op"}, false);
    selection_.add(Path{"source", "ts_ms"}, true);
    selection_.add(Path{"source", "lsn"}, true);
    for_each_path([&](const Path& path, int slot, const Column& column) {
      want(path, slot);
      selection_.add(path, column.converter.is_number());
    });
  }

 private:
  // The types of the slots under one schema.
  struct Types {
    std::string schema;
    std::vector<ConnectType> of_slot;
  };

  [[nodiscard]] int slot_of(int place, size_t column) const {
    return static_cast<int>(kEventSlots + place * columns().size() + column);
  }

  // A message's key has the key columns at its top, where an event has its metadata.
  template <typename Visit>
  void for_each_path(const Visit& visit) const {
    for (size_t i = 0; i < columns().size(); ++i) {
      const Column& column = columns()[i];
      const bool reads_top = column.has_source_option || column.converter.column().is_key;
      for (const Path& path : column.paths) {
        for (int place = 0; place < (reads_top ? kPlaces : kEvent); ++place) {
          visit(prefixed(kPlaceKeys[place], path), slot_of(place, i), column);
        }
      }
    }
  }

  void want(const Path& path, int slot) {
    json().want(path, slot);
    json().want(prefixed("payload", path), slot);
  }

  [[nodiscard]] bool reads_key(const OlapMessage& message) const override {
    return message.value.size == 0;
  }

  OlapOutcome read_fields(const OlapMessage& message, std::span<Field> fields) override {
    const std::string_view key(message.key.data, message.key.size);
    const bool follows_its_delete = std::exchange(just_deleted_, {}) == key;
    if (!read_document(message.value, event_types_) || slots_[kPayload].kind == Field::kNull) {
      return follows_its_delete ? OLAP_SKIPPED : read_tombstone(message, fields);
    }
    const std::string_view operation = slots_[kOperation].text;
    if (operation == "t" || operation == "m") {
      return operation == "t" ? OLAP_REMOVES_ALL : OLAP_SKIPPED;
    }
    if (operation == "d") {
      read_row(kBefore, fields);
      just_deleted_ = key;
      return OLAP_REMOVES_KEY;
    }
    if (operation != "c" && operation != "u" && operation != "r") {
      throw BadMessage("the message is not a change event: its \"op\" is not c, r, u, d, t or m");
    }
    if (slots_[kAfterRow].kind != Field::kObject) {
      throw BadMessage("the event has no row in \"after\"");
    }
    read_row(kAfter, fields);
    return OLAP_DECODED;
  }

  void locate(OlapDecodedMessage& result) const override {
    const std::optional<int64_t> position = parse_integer(slots_[kLogPosition].text);
    result.log_position = position && *position >= 0 ? *position : int64_t{OLAP_NO_POSITION};
    result.source_time = std::max<int64_t>(parse_integer(slots_[kTime].text).value_or(0), 0);
    result.from_snapshot = slots_[kOperation].text == "r";
  }

  // Compaction can remove a delete event and leave its tombstone, so that deletes too. Where the
  // message's key does not tell the table's, the event alone has to do.
  OlapOutcome read_tombstone(const OlapMessage& message, std::span<Field> fields) {
    if (!is_framed(message.key) && !json_text_of(message.key).starts_with('{')) {
      return OLAP_SKIPPED;
    }
    read_document(message.key, key_types_);
    for (size_t i = 0; i < columns().size(); ++i) {
      if (is_key_field(i) && slots_[slot_of(kEvent, i)].kind <= Field::kNull) {
        return OLAP_SKIPPED;
      }
    }
    read_row(kEvent, fields);
    return OLAP_REMOVES_KEY;
  }

  // False if it is empty.
  bool read_document(OlapBytes bytes, Types& cache) {
    std::ranges::fill(slots_, Field{});
    const Schema* schema = schema_of(bytes);
    if (schema != nullptr && schema->kind() == Schema::kProtobuf) {
      throw BadMessage("change events must be JSON or Avro, not Protobuf");
    }
    const bool is_avro = schema != nullptr && schema->kind() == Schema::kAvro;
    const std::string_view text =
        is_avro ? to_json(*schema, bytes, selection_) : arena().copy(json_text_of(bytes));
    if (text.empty() || text == "null") {
      return false;
    }
    if (text[0] == '\0' && schema == nullptr) {
      throw BadMessage("the message seems to be Avro; set the server option schema_registry");
    }
    json().read_object(text, slots_);
    fallback_type_.kind = is_avro ? ConnectType::kPlain : ConnectType::kUnknown;
    types_ = !is_avro && slots_[kSchema].kind == Field::kObject ? &learn_types(cache) : nullptr;
    return true;
  }

  const Types& learn_types(Types& cache) {
    if (cache.schema != slots_[kSchema].json) {
      const JsonNode schema = json().read_tree(slots_[kSchema].json);
      cache.of_slot.assign(slots_.size(), {});
      for_each_path([&](const Path& path, int slot, const Column& /*column*/) {
        if (const JsonNode* field = find_schema(schema, path)) {
          cache.of_slot[slot] = ConnectType::described_by(*field);
        }
      });
      cache.schema = slots_[kSchema].json;
    }
    return cache;
  }

  [[nodiscard]] bool is_key_field(size_t column) const {
    return columns()[column].source == kField && columns()[column].converter.column().is_key;
  }

  // Only the row after a change is whole.
  void read_row(Place place, std::span<Field> fields) {
    for (size_t i = 0; i < columns().size(); ++i) {
      if (is_key_field(i) || (place == kAfter && columns()[i].source == kField)) {
        try {
          fields[i] = read_column(place, i);
        } catch (const BadMessage& bad) {
          throw BadMessage("column \"" + columns()[i].name + "\": " + bad.what());
        }
      }
    }
  }

  Field read_column(Place place, size_t column) {
    int slot = slot_of(place, column);
    if (slots_[slot].kind == Field::kMissing && columns()[column].has_source_option) {
      slot = slot_of(kEvent, column);
    }
    const bool unchanged = is_unchanged_marker(slots_[slot]);
    if (is_key_field(column) && (unchanged || slots_[slot].kind <= Field::kNull)) {
      throw BadMessage(
          "the event lacks this part of the key; the source's replica identity must include it");
    }
    if (unchanged) {
      return {.kind = Field::kUnchanged, .text = {}, .json = {}};
    }
    return connect_.read(slots_[slot], types_ != nullptr ? types_->of_slot[slot] : fallback_type_,
                         columns()[column].converter);
  }

  std::vector<Field> slots_;
  Selection selection_;
  ConnectReader connect_;
  // The key of the last message, if it was a delete event. That has a log position, which makes it
  // better than its tombstone.
  std::string just_deleted_;
  Types event_types_;
  Types key_types_;
  const Types* types_ = nullptr;  // of the present document, if it holds its schema
  ConnectType fallback_type_;
};

}  // namespace

std::unique_ptr<OlapDecoder> make_debezium_decoder(const OlapDecoderOptions& options,
                                                   std::unique_ptr<SchemaSource> schemas) {
  return std::make_unique<DebeziumDecoder>(options, std::move(schemas));
}

}  // namespace olap
