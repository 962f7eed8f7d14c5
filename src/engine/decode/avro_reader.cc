// Avro's binary encoding.
#include "engine/decode/avro_schema.h"
#include "engine/decode/binary_reader.h"

namespace olap {
namespace {

// A selection of nullptr skips the value.
class AvroReader {
 public:
  AvroReader(std::string_view payload, JsonWriter& out) : in_(payload), out_(&out) {}

  void read_all(const AvroType& type, const Selection& selection) {
    read(type, &selection);
    if (!in_.at_end()) {
      throw BadMessage("bytes follow the Avro value, so it does not match its schema");
    }
  }

 private:
  void read(const AvroType& declared, const Selection* selection) {
    const AvroType& type = declared.kind == AvroType::kUnion
                               ? *declared.inner[read_choice(declared.inner.size())]
                               : declared;
    if (type.kind == AvroType::kRecord) {
      read_record(type, selection);
    } else if (type.kind == AvroType::kArray || type.kind == AvroType::kMap) {
      read_blocks(type, selection);
    } else if (selection == nullptr) {
      skip_scalar(type);
    } else {
      write_scalar(type, *selection);
    }
  }

  size_t read_choice(size_t count) {
    const auto choice = static_cast<uint64_t>(in_.zigzag());
    if (choice >= count) {
      throw BadMessage("the message names a branch or symbol that its schema lacks");
    }
    return choice;
  }

  std::string_view read_bytes(const AvroType& type) {
    return in_.take(type.kind == AvroType::kFixed ? type.size : in_.zigzag());
  }

  void read_record(const AvroType& type, const Selection* selection) {
    out_->descend();
    if (selection == nullptr) {
      out_->spend(type.inner.size());
      for (const AvroType* field : type.inner) {
        read(*field, nullptr);
      }
    } else if (type.meaning == AvroType::kVariableDecimal) {
      const int64_t scale = in_.zigzag();
      out_->raw(decimal_text(read_bytes(*type.inner[1]), scale));
    } else {
      write_fields(type, Selection::Picks(*selection, type.names));
    }
    out_->ascend();
  }

  void write_fields(const AvroType& type, const Selection::Picks& picks) {
    out_->spend(type.inner.size());
    out_->raw('{');
    for (size_t i = 0; i < type.inner.size(); ++i) {
      const Selection::Pick pick = picks[i];
      if (pick.inner != nullptr) {
        out_->key(pick.key);
      }
      read(*type.inner[i], pick.inner);
    }
    out_->raw('}');
  }

  uint64_t read_block_length() {
    const int64_t count = in_.zigzag();
    if (count < 0) {
      in_.zigzag();  // the block's size in bytes
    }
    return static_cast<uint64_t>(magnitude_of(count));
  }

  void read_blocks(const AvroType& type, const Selection* selection) {
    const bool is_map = type.kind == AvroType::kMap;
    const bool writes = selection != nullptr;
    out_->descend();
    out_->raw(!writes ? "" : is_map ? "{" : "[");
    for (uint64_t count = read_block_length(); count > 0; count = read_block_length()) {
      for (; count > 0; --count) {
        const std::string_view key = is_map ? in_.take(in_.zigzag()) : "";
        if (!writes) {
          out_->spend(1);
        } else if (is_map) {
          out_->key(key);
        } else {
          out_->next();
        }
        read(*type.inner[0], writes ? &selection->elements() : nullptr);
      }
    }
    out_->raw(!writes ? "" : is_map ? "}" : "]");
    out_->ascend();
  }

  void skip_scalar(const AvroType& type) {
    switch (type.kind) {
      case AvroType::kNull:
        break;
      case AvroType::kFloat:
      case AvroType::kDouble:
        in_.take(type.kind == AvroType::kFloat ? sizeof(float) : sizeof(double));
        break;
      case AvroType::kBytes:
      case AvroType::kString:
      case AvroType::kFixed:
        read_bytes(type);
        break;
      default:
        in_.varint();
    }
  }

  void write_scalar(const AvroType& type, const Selection& selection) {
    switch (type.kind) {
      case AvroType::kNull:
        return out_->raw("null");
      case AvroType::kBoolean:
        return write_boolean();
      case AvroType::kInt:
      case AvroType::kLong:
        return write_integer(type, selection);
      case AvroType::kFloat:
        return out_->number(in_.little_endian<float>());
      case AvroType::kDouble:
        return out_->number(in_.little_endian<double>());
      case AvroType::kString:
        return out_->string(read_bytes(type));
      case AvroType::kEnum:
        return out_->string(type.names[read_choice(type.names.size())][0]);
      default:
        return write_bytes(type, read_bytes(type));
    }
  }

  void write_boolean() {
    const auto byte = in_.little_endian<uint8_t>();
    if (byte > 1) {
      throw BadMessage("a boolean is neither 0 nor 1, so the message does not match its schema");
    }
    out_->raw(byte == 1 ? "true" : "false");
  }

  void write_integer(const AvroType& type, const Selection& selection) {
    const int64_t value = in_.zigzag();
    if (type.time.kind == TimeEncoding::kNone || selection.as_number()) {
      out_->number(value);
    } else {
      out_->string(time_text(type.time, value));
    }
  }

  void write_bytes(const AvroType& type, std::string_view bytes) {
    if (type.meaning == AvroType::kDecimal) {
      out_->raw(decimal_text(bytes, type.scale));
    } else if (type.meaning == AvroType::kUuid) {
      std::string text = to_bytea_text(bytes).substr(2);
      for (const size_t hyphen : {8, 13, 18, 23}) {
        text.insert(hyphen, 1, '-');
      }
      out_->string(text);
    } else if (type.meaning == AvroType::kDuration) {
      BinaryReader parts(bytes);
      std::string text = std::to_string(parts.little_endian<uint32_t>()) + " mons ";
      text += std::to_string(parts.little_endian<uint32_t>()) + " days ";
      out_->string(text + time_text({TimeEncoding::kDuration, 3}, parts.little_endian<uint32_t>()));
    } else {
      out_->bytes(bytes);
    }
  }

  BinaryReader in_;
  JsonWriter* out_;
};

}  // namespace

void AvroSchema::write_json(std::string_view payload, const Selection& selection,
                            JsonWriter& out) const {
  // Confluent's serializer writes a schema of plain bytes without their length.
  if (root_->kind == AvroType::kBytes && root_->meaning == AvroType::kPlain) {
    out.bytes(payload);
    return;
  }
  AvroReader(payload, out).read_all(*root_, selection);
}

}  // namespace olap
