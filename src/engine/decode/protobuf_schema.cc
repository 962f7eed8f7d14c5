#include "engine/decode/protobuf_schema.h"

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "engine/decode/field.h"
#include "engine/decode/json_reader.h"

namespace olap {
namespace {

namespace pb = google::protobuf;

// libprotobuf's own limit, which it applies only after its parser has recursed.
constexpr int kMaxSchemaDepth = 32;

// A registry writes out the option map_entry, which newer parsers refuse. It passes them as this.
constexpr const char* kMapEntry = "written_map_entry";

// A registry takes these for granted, and sends no reference to them.
constexpr std::pair<std::string_view, std::string_view> kBuiltInFiles[] = {
    {"confluent/type/decimal.proto",
     "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; "
     "int32 scale = 3; }"},
    {"google/type/date.proto",
     "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/timeofday.proto",
     "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; "
     "int32 seconds = 3; int32 nanos = 4; }"},
    {"google/type/decimal.proto", "package google.type; message Decimal { string value = 1; }"},
    {"google/type/latlng.proto",
     "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto",
     "package google.type; message Money { string currency_code = 1; int64 units = 2; "
     "int32 nanos = 3; }"},
};

class FirstError final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
    keep("line " + std::to_string(line + 1), std::string(message));
  }
  void RecordError(absl::string_view /*file*/, absl::string_view element,
                   const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                   absl::string_view message) override {
    keep(std::string(element), std::string(message));
  }
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
    keep("line " + std::to_string(line + 1), message);
  }
  void AddError(const std::string& /*file*/, const std::string& element,
                const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                const std::string& message) override {
    keep(element, message);
  }
#endif

  void throw_if_any() const {
    if (!first_.empty()) {
      throw BadMessage(is_valid_utf8(first_) ? first_ : "it has a syntax error");
    }
  }

 private:
  void keep(const std::string& place, const std::string& message) {
    first_ = first_.empty() ? place + ": " + message : first_;
  }

  std::string first_;
};

// The same tokens on the same lines, as the parser of any version takes them without a complaint.
std::string prepare(const std::string& text) {
  FirstError errors;
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&input, &errors);
  std::string prepared;
  for (int depth = 0, line = 0; tokens.Next(); line = tokens.current().line) {
    const std::string& token = tokens.current().text;
    depth = std::max(depth + (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0), 0);
    if (depth > kMaxSchemaDepth) {
      throw BadMessage("it is nested more than " + std::to_string(kMaxSchemaDepth) +
                       " levels deep");
    }
    if (prepared.empty() && token != "syntax" && token != "edition") {
      prepared = "syntax = 'proto2';";
    }
    prepared.append(tokens.current().line - line, '\n').append(" ");
    prepared += token == "map_entry" && tokens.previous().text == "option" ? kMapEntry : token;
  }
  errors.throw_if_any();
  return prepared.empty() ? "syntax = 'proto2';" : prepared;
}

pb::FileDescriptorProto parse(const std::string& source) {
  const std::string text = prepare(source);
  FirstError errors;
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&input, &errors);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&errors);
  pb::FileDescriptorProto file;
  parser.Parse(&tokens, &file);
  errors.throw_if_any();
  file.clear_source_code_info();
  return file;
}

// Only two options bear on decoding. Others may be defined in files that the registry does not
// send.
void drop_options(pb::Message& part) {
  const pb::Reflection& reflection = *part.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(part, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == pb::UninterpretedOption::descriptor()) {
      for (int i = reflection.FieldSize(part, field); i-- > 0;) {
        auto& name = *static_cast<pb::UninterpretedOption*>(
                          reflection.MutableRepeatedMessage(&part, field, i))
                          ->mutable_name(0);
        if (!name.is_extension() && name.name_part() == kMapEntry) {
          name.set_name_part("map_entry");
        } else if (name.is_extension() || name.name_part() != "allow_alias") {
          reflection.SwapElements(&part, field, i, reflection.FieldSize(part, field) - 1);
          reflection.RemoveLast(&part, field);
        }
      }
    } else if (field->message_type() != nullptr && field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(part, field); ++i) {
        drop_options(*reflection.MutableRepeatedMessage(&part, field, i));
      }
    } else if (field->message_type() != nullptr) {
      drop_options(*reflection.MutableMessage(&part, field));
    }
  }
}

// A file that nobody has is taken as empty, which does if it defines only options.
pb::FileDescriptorProto built_in_file(const std::string& name) {
  pb::FileDescriptorProto file;
  const auto* own = std::ranges::find(kBuiltInFiles, name, [](auto& entry) { return entry.first; });
  if (own != std::end(kBuiltInFiles)) {
    file = parse("syntax = \"proto3\"; " + std::string(own->second));
  } else if (const auto* linked = pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
    linked->CopyTo(&file);
  }
  file.set_name(name);
  return file;
}

const pb::FileDescriptor& build(const pb::FileDescriptorProto& file, pb::DescriptorPool& pool) {
  for (const std::string& name : file.dependency()) {
    if (pool.FindFileByName(name) == nullptr) {
      build(built_in_file(name), pool);
    }
  }
  FirstError errors;
  const pb::FileDescriptor* built = pool.BuildFileCollectingErrors(file, &errors);
  errors.throw_if_any();
  return *built;
}

ProtoMessage::Meaning meaning_of(const pb::Descriptor& message) {
  static constexpr std::pair<std::string_view, ProtoMessage::Meaning> kMeanings[] = {
      {"google.protobuf.Timestamp", ProtoMessage::kTimestamp},
      {"google.protobuf.Duration", ProtoMessage::kDuration},
      {"google.protobuf.Value", ProtoMessage::kAnyValue},
      {"google.type.Date", ProtoMessage::kDate},
      {"google.type.TimeOfDay", ProtoMessage::kTimeOfDay},
      {"confluent.type.Decimal", ProtoMessage::kDecimal},
  };
  const std::string_view name = message.full_name();
  for (const auto& [known, meaning] : kMeanings) {
    if (known == name) {
      return meaning;
    }
  }
  const bool wraps = (name.starts_with("google.protobuf.") && name.ends_with("Value")) ||
                     name == "google.protobuf.Struct" || name == "google.type.Decimal";
  return wraps && message.field_count() == 1 ? ProtoMessage::kWrapper : ProtoMessage::kPlain;
}

ProtoField::Form form_of(const pb::FieldDescriptor& field) {
  if (field.is_repeated()) {
    return field.is_map() ? ProtoField::kMap : ProtoField::kList;
  }
  const bool in_map = field.containing_type()->options().map_entry();
  return field.has_presence() && !field.has_default_value() && !in_map
             ? ProtoField::kNullIfAbsent
             : ProtoField::kDefaultIfAbsent;
}

uint64_t default_bits_of(const pb::FieldDescriptor& field) {
  const auto encoded = [&](int64_t value) {
    const bool is_zigzag = field.type() == field.TYPE_SINT32 || field.type() == field.TYPE_SINT64;
    return is_zigzag ? pb::internal::WireFormatLite::ZigZagEncode64(value)
                     : static_cast<uint64_t>(value);
  };
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return encoded(field.default_value_int32());
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return encoded(field.default_value_int64());
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return field.default_value_uint32();
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return field.default_value_uint64();
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return std::bit_cast<uint64_t>(field.default_value_double());
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return std::bit_cast<uint32_t>(field.default_value_float());
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return field.default_value_bool() ? 1 : 0;
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return encoded(field.default_value_enum()->number());
    default:
      return 0;
  }
}

class Compiler {
 public:
  Compiler(std::deque<ProtoMessage>& messages, std::deque<ProtoEnum>& enums)
      : messages_(&messages), enums_(&enums) {}

  // Producers count the messages of the text, so not the entry types that `map<>` implies.
  const ProtoMessage* declare(const pb::DescriptorProto& written, const pb::Descriptor& built) {
    ProtoMessage* message = find_or_add(built);
    for (int i = 0; i < written.nested_type_size(); ++i) {
      if (!written.nested_type(i).options().map_entry()) {
        message->nested.push_back(declare(written.nested_type(i), *built.nested_type(i)));
      }
    }
    return message;
  }

  // Without recursion, as a chain of messages can be long.
  void fill_all() {
    while (!unfilled_.empty()) {
      const pb::Descriptor* next = unfilled_.back();
      unfilled_.pop_back();
      fill(*next, *known_messages_[next]);
    }
  }

 private:
  ProtoMessage* find_or_add(const pb::Descriptor& descriptor) {
    ProtoMessage*& message = known_messages_[&descriptor];
    if (message == nullptr) {
      message = &messages_->emplace_back();
      unfilled_.push_back(&descriptor);
    }
    return message;
  }

  const ProtoEnum* find_or_add(const pb::EnumDescriptor& descriptor) {
    ProtoEnum*& symbols = known_enums_[&descriptor];
    if (symbols == nullptr && descriptor.full_name() != "google.protobuf.NullValue") {
      symbols = &enums_->emplace_back();
      for (int i = 0; i < descriptor.value_count(); ++i) {
        symbols->emplace(descriptor.value(i)->number(), descriptor.value(i)->name());
      }
    }
    return symbols;
  }

  void fill(const pb::Descriptor& descriptor, ProtoMessage& message) {
    std::map<int, const pb::FieldDescriptor*> by_number;
    for (int i = 0; i < descriptor.field_count(); ++i) {
      by_number[descriptor.field(i)->number()] = descriptor.field(i);
    }
    message.meaning = meaning_of(descriptor);
    message.oneof_count = descriptor.real_oneof_decl_count();
    for (const auto& [number, field] : by_number) {
      message.fields.push_back(describe(*field));
      message.names.push_back({std::string(field->name())});
    }
  }

  ProtoField describe(const pb::FieldDescriptor& field) {
    const pb::OneofDescriptor* oneof = field.real_containing_oneof();
    return {
        .number = static_cast<uint32_t>(field.number()),
        .type = static_cast<ProtoField::Type>(field.type()),
        .form = form_of(field),
        .oneof = oneof != nullptr ? oneof->index() : -1,
        .default_bits = default_bits_of(field),
        .default_bytes =
            field.cpp_type() == field.CPPTYPE_STRING ? field.default_value_string() : "",
        .message = field.message_type() != nullptr ? find_or_add(*field.message_type()) : nullptr,
        .symbols = field.enum_type() != nullptr ? find_or_add(*field.enum_type()) : nullptr,
    };
  }

  std::deque<ProtoMessage>* messages_;
  std::deque<ProtoEnum>* enums_;
  std::map<const pb::Descriptor*, ProtoMessage*> known_messages_;
  std::map<const pb::EnumDescriptor*, ProtoEnum*> known_enums_;
  std::vector<const pb::Descriptor*> unfilled_;
};

}  // namespace

ProtobufSchema::ProtobufSchema(std::span<const SchemaText> texts) {
  pb::DescriptorPool pool;
  Compiler compiler(messages_, enums_);
  for (const SchemaText& text : texts) {
    const bool is_root = &text == &texts.back();
    if (!is_root && pool.FindFileByName(text.name) != nullptr) {
      continue;
    }
    pb::FileDescriptorProto file = parse(text.text);
    file.set_name(is_root ? "(schema)" : text.name);
    drop_options(file);
    const pb::FileDescriptor& built = build(file, pool);
    for (int i = 0; is_root && i < file.message_type_size(); ++i) {
      file_.nested.push_back(compiler.declare(file.message_type(i), *built.message_type(i)));
    }
  }
  compiler.fill_all();
}

std::unique_ptr<Schema> compile_protobuf_schema(std::span<const SchemaText> texts) {
  return std::make_unique<ProtobufSchema>(texts);
}

}  // namespace olap
