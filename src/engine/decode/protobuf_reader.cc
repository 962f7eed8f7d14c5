// Protobuf's wire format, behind Confluent's message indexes.
#include <algorithm>
#include <bit>
#include <utility>

#include "engine/decode/binary_reader.h"
#include "engine/decode/logical_type.h"
#include "engine/decode/protobuf_schema.h"

namespace olap {
namespace {

enum Wire : uint8_t { kVarint, kEightBytes, kDelimited, kGroupStart, kGroupEnd, kFourBytes };

constexpr int kNanoDigits = 9;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

// One tag and its value. A field can occur many times, and in any order.
struct Occurrence {
  uint32_t field = 0;  // its position in the message's type
  Wire wire = kVarint;
  uint64_t bits = 0;
  std::string_view bytes;
};
using Occurrences = std::span<const Occurrence>;

Wire wire_of(ProtoField::Type type) {
  switch (type) {
    case ProtoField::kDouble:
    case ProtoField::kFixed64:
    case ProtoField::kSfixed64:
      return kEightBytes;
    case ProtoField::kFloat:
    case ProtoField::kFixed32:
    case ProtoField::kSfixed32:
      return kFourBytes;
    case ProtoField::kString:
    case ProtoField::kBytes:
    case ProtoField::kMessage:
      return kDelimited;
    case ProtoField::kGroup:
      return kGroupStart;
    default:
      return kVarint;
  }
}

Occurrence read_value(BinaryReader& in, Wire wire) {
  Occurrence value{.wire = wire, .bytes = {}};
  if (wire == kVarint) {
    value.bits = in.varint();
  } else if (wire == kEightBytes) {
    value.bits = in.little_endian<uint64_t>();
  } else if (wire == kFourBytes) {
    value.bits = in.little_endian<uint32_t>();
  } else if (wire == kDelimited) {
    value.bytes = in.take(in.varint());
  } else {
    throw BadMessage("the message is not Protobuf, or has a group, which is not supported");
  }
  return value;
}

// Of the members of a oneof, the last that occurs clears the others.
void drop_cleared(const ProtoMessage& type, std::vector<Occurrence>& found) {
  constexpr uint32_t kCleared = UINT32_MAX;
  std::vector<std::optional<uint32_t>> members(type.oneof_count);
  for (size_t i = found.size(); i-- > 0;) {
    if (const int oneof = type.fields[found[i].field].oneof; oneof >= 0) {
      std::optional<uint32_t>& member = members[oneof];
      member = member.value_or(found[i].field) == found[i].field ? found[i].field : kCleared;
      found[i].field = *member;
    }
  }
  std::erase_if(found, [](const Occurrence& value) { return value.field == kCleared; });
}

// A message's occurrences, by field.
class Fields {
 public:
  // A message that occurs in several parts is their concatenation.
  Fields(const ProtoMessage& type, Occurrences parts, JsonWriter& out) : type_(&type) {
    out.spend(type.fields.size() + 1);
    found_.reserve(type.fields.size());
    for (const Occurrence& part : parts) {
      for (BinaryReader in(part.bytes); !in.at_end();) {
        out.spend(sizeof(Occurrence));
        read_field(in);
      }
    }
    if (type.oneof_count > 0) {
      drop_cleared(type, found_);
    }
    if (!std::ranges::is_sorted(found_, {}, &Occurrence::field)) {
      std::ranges::stable_sort(found_, {}, &Occurrence::field);
    }
  }

  [[nodiscard]] Occurrences all() const { return found_; }
  [[nodiscard]] Occurrences of(size_t field) const {
    return {std::ranges::lower_bound(found_, field, {}, &Occurrence::field),
            std::ranges::upper_bound(found_, field, {}, &Occurrence::field)};
  }

  // These two take a field's number, for the well-known types.
  [[nodiscard]] Occurrence last(uint32_t number) const {
    const Occurrences values = of(position_of(number));
    return values.empty() ? Occurrence{} : values.back();
  }
  [[nodiscard]] int64_t integer(uint32_t number) const {
    return static_cast<int64_t>(last(number).bits);
  }

 private:
  // Past the last for a field that the type lacks.
  [[nodiscard]] size_t position_of(uint64_t number) const {
    const std::vector<ProtoField>& fields = type_->fields;
    if (number - 1 < fields.size() && fields[number - 1].number == number) {
      return number - 1;
    }
    const auto found = std::ranges::lower_bound(fields, number, {}, &ProtoField::number);
    return found != fields.end() && found->number == number ? found - fields.begin()
                                                            : fields.size();
  }

  void read_field(BinaryReader& in) {
    const uint64_t tag = in.varint();
    if (tag >> 3 == 0 || tag > UINT32_MAX) {
      throw BadMessage("the message is not Protobuf: a field's number is out of range");
    }
    Occurrence value = read_value(in, static_cast<Wire>(tag & 7));
    value.field = static_cast<uint32_t>(position_of(tag >> 3));
    if (value.field == type_->fields.size()) {
      return;
    }
    const ProtoField& field = type_->fields[value.field];
    const bool is_packed = field.form == ProtoField::kList && value.wire == kDelimited;
    if (value.wire != wire_of(field.type) && !is_packed) {
      throw BadMessage("the field \"" + type_->names[value.field][0] +
                       "\" does not have the type that its schema says");
    }
    found_.push_back(value);
  }

  const ProtoMessage* type_;
  std::vector<Occurrence> found_;
};

Int128 nanos_of(Int128 seconds, int64_t nanos) {
  if (nanos <= -kNanosPerSecond || nanos >= kNanosPerSecond) {
    throw BadMessage("a time has " + std::to_string(nanos) + " nanoseconds");
  }
  return seconds * kNanosPerSecond + nanos;
}

// Parts out of range are left for PostgreSQL to refuse.
std::string join_parts(const Fields& fields, char separator, size_t first_width) {
  std::string text;
  for (uint32_t number = 1; number <= 3; ++number) {
    const std::string part = std::to_string(fields.last(number).bits);
    const size_t width = number == 1 ? first_width : 2;
    text.append(number > 1 ? 1 : 0, separator);
    text.append(width - std::min(width, part.size()), '0').append(part);
  }
  return text;
}

std::string time_of_day_text(const Fields& fields) {
  const auto nanos = static_cast<int64_t>(magnitude_of(nanos_of(0, fields.integer(4))));
  const std::string fraction = "." + std::to_string(kNanosPerSecond + nanos).substr(1);
  return join_parts(fields, ':', 2) + (nanos != 0 ? fraction : "");
}

class ProtobufReader {
 public:
  explicit ProtobufReader(JsonWriter& out) : out_(&out) {}

  void write_message(const ProtoMessage& type, Occurrences parts, const Selection& selection) {
    out_->descend();
    const Fields fields(type, parts, *out_);
    if (type.meaning == ProtoMessage::kPlain) {
      write_fields(type, fields, Selection::Picks(selection, type.names));
    } else {
      write_well_known(type, fields, selection);
    }
    out_->ascend();
  }

 private:
  void write_fields(const ProtoMessage& type, const Fields& fields, const Selection::Picks& picks) {
    out_->raw('{');
    for (size_t i = 0; i < type.fields.size(); ++i) {
      if (const Selection::Pick pick = picks[i]; pick.inner != nullptr) {
        out_->key(pick.key);
        write_field(type.fields[i], fields.of(i), *pick.inner);
      }
    }
    out_->raw('}');
  }

  void write_well_known(const ProtoMessage& type, const Fields& fields,
                        const Selection& selection) {
    switch (type.meaning) {
      case ProtoMessage::kTimestamp:
      case ProtoMessage::kDuration: {
        const auto kind = type.meaning == ProtoMessage::kTimestamp ? TimeEncoding::kInstant
                                                                   : TimeEncoding::kDuration;
        return out_->string(
            time_text({kind, kNanoDigits}, nanos_of(fields.integer(1), fields.integer(2))));
      }
      case ProtoMessage::kDate:
        return out_->string(join_parts(fields, '-', 4));
      case ProtoMessage::kTimeOfDay:
        return out_->string(time_of_day_text(fields));
      case ProtoMessage::kDecimal: {
        const std::string_view unscaled = fields.last(1).bytes;
        return out_->raw(decimal_text(unscaled.empty() ? std::string_view("\0", 1) : unscaled,
                                      fields.integer(3)));
      }
      default:
        if (type.meaning == ProtoMessage::kAnyValue && fields.all().empty()) {
          return out_->raw("null");
        }
        const size_t field = fields.all().empty() ? 0 : fields.all().back().field;
        return write_field(type.fields[field], fields.of(field), selection);
    }
  }

  void write_field(const ProtoField& field, Occurrences values, const Selection& selection) {
    if (field.form == ProtoField::kList) {
      write_list(field, values, selection.elements());
    } else if (field.form == ProtoField::kMap) {
      write_map(*field.message, values, selection.elements());
    } else if (values.empty() && field.form == ProtoField::kNullIfAbsent) {
      out_->raw("null");
    } else if (field.message != nullptr) {
      write_message(*field.message, values, selection);
    } else if (values.empty()) {
      write_scalar(field, {.bits = field.default_bits, .bytes = field.default_bytes}, selection);
    } else {
      write_scalar(field, values.back(), selection);
    }
  }

  void write_list(const ProtoField& field, Occurrences values, const Selection& selection) {
    out_->raw('[');
    for (const Occurrence& value : values) {
      if (value.wire != wire_of(field.type)) {
        for (BinaryReader packed(value.bytes); !packed.at_end();) {
          out_->next();
          write_scalar(field, read_value(packed, wire_of(field.type)), selection);
        }
        continue;
      }
      out_->next();
      if (field.message != nullptr) {
        write_message(*field.message, {&value, 1}, selection);
      } else {
        write_scalar(field, value, selection);
      }
    }
    out_->raw(']');
  }

  // libprotobuf has checked that an entry has just a key and a value.
  void write_map(const ProtoMessage& entry, Occurrences values, const Selection& selection) {
    const std::string_view quote = entry.fields[0].type == ProtoField::kString ? "" : "\"";
    out_->raw('{');
    for (const Occurrence& value : values) {
      const Fields fields(entry, {&value, 1}, *out_);
      out_->next();
      out_->raw(quote);
      write_field(entry.fields[0], fields.of(0), selection);
      out_->raw(quote);
      out_->raw(':');
      write_field(entry.fields[1], fields.of(1), selection);
    }
    out_->raw('}');
  }

  // A varint that is too wide for its type keeps its value, where libprotobuf would cut it.
  void write_scalar(const ProtoField& field, const Occurrence& value, const Selection& selection) {
    switch (field.type) {
      case ProtoField::kDouble:
        return out_->number(std::bit_cast<double>(value.bits));
      case ProtoField::kFloat:
        return out_->number(std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
      case ProtoField::kInt32:
        return out_->number(int32_value(value.bits));
      case ProtoField::kSfixed32:
        return out_->number(static_cast<int32_t>(value.bits));
      case ProtoField::kInt64:
      case ProtoField::kSfixed64:
        return out_->number(static_cast<int64_t>(value.bits));
      case ProtoField::kSint32:
      case ProtoField::kSint64:
        return out_->number(from_zigzag(value.bits));
      case ProtoField::kBool:
        return out_->raw(value.bits != 0 ? "true" : "false");
      case ProtoField::kString:
        return out_->string(value.bytes);
      case ProtoField::kBytes:
        return out_->bytes(value.bytes);
      case ProtoField::kEnum:
        return write_symbol(field.symbols, int32_value(value.bits), selection);
      default:
        return out_->number(value.bits);
    }
  }

  // Some producers do not extend the sign of a negative int32.
  static int64_t int32_value(uint64_t bits) {
    return bits <= UINT32_MAX ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  }

  void write_symbol(const ProtoEnum* symbols, int64_t number, const Selection& selection) {
    if (symbols == nullptr) {
      return out_->raw("null");
    }
    const auto found = symbols->find(static_cast<int32_t>(number));
    if (found == symbols->end() || found->first != number || selection.as_number()) {
      return out_->number(number);
    }
    out_->string(found->second);
  }

  JsonWriter* out_;
};

}  // namespace

// A count and that many indexes lead to the message's type. A count of 0 stands for the first.
void ProtobufSchema::write_json(std::string_view payload, const Selection& selection,
                                JsonWriter& out) const {
  BinaryReader in(payload);
  const ProtoMessage* type = &file_;
  const auto count = static_cast<uint64_t>(in.zigzag());
  for (uint64_t level = 0; level < std::max<uint64_t>(count, 1); ++level) {
    const auto index = static_cast<uint64_t>(count == 0 ? 0 : in.zigzag());
    if (index >= type->nested.size()) {
      throw BadMessage("the message's indexes name a type that its schema lacks");
    }
    type = type->nested[index];
  }
  const Occurrence whole{.wire = kDelimited, .bytes = in.rest()};
  ProtobufReader(out).write_message(*type, {&whole, 1}, selection);
}

}  // namespace olap
