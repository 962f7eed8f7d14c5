#include "engine/decode/avro_schema.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "engine/decode/json_reader.h"
#include "engine/decode/number_text.h"

namespace olap {
namespace {

// In the order of AvroType::Kind. A union has no name.
constexpr std::string_view kKindNames[] = {"null",   "boolean", "int",    "long",   "float",
                                           "double", "bytes",   "string", "record", "enum",
                                           "array",  "map",     "fixed"};
constexpr int64_t kUuidBytes = 16;
constexpr int64_t kDurationBytes = 12;

std::optional<AvroType::Kind> kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name == "error" ? "record" : name);
  if (found == std::end(kKindNames)) {
    return std::nullopt;
  }
  return static_cast<AvroType::Kind>(found - kKindNames);
}

std::string qualify(std::string_view name, std::string_view space) {
  const bool is_full = space.empty() || name.find('.') != std::string_view::npos;
  return is_full ? std::string(name) : std::string(space) + "." + std::string(name);
}

const JsonNode& require(const JsonNode& node, std::string_view member, Field::Kind kind) {
  if (!node[member].is(kind)) {
    throw BadMessage("a type lacks its \"" + std::string(member) + "\"");
  }
  return node[member];
}

int64_t require_count(const JsonNode& node, std::string_view member) {
  const std::optional<int64_t> count = parse_integer(node[member].text());
  if (!count || *count < 0) {
    throw BadMessage("a type's \"" + std::string(member) + "\" is not a count");
  }
  return *count;
}

bool is_scale_and_value(const AvroType& type) {
  return type.kind == AvroType::kRecord && type.inner.size() == 2 &&
         type.inner[0]->kind == AvroType::kInt && type.inner[1]->kind == AvroType::kBytes;
}

// As Avro demands, a logical type that does not suit its type is ignored.
void read_meaning(const JsonNode& node, AvroType& type) {
  const std::string_view logical = node["logicalType"].text();
  const std::string_view connect = node["connect.name"].text();
  const bool is_fixed = type.kind == AvroType::kFixed;
  if (type.kind == AvroType::kInt || type.kind == AvroType::kLong) {
    type.time = TimeEncoding::named(logical.empty() ? connect : logical);
  } else if (logical == "decimal" && (is_fixed || type.kind == AvroType::kBytes)) {
    type.meaning = AvroType::kDecimal;
    type.scale = node["scale"].is(Field::kMissing) ? 0 : require_count(node, "scale");
  } else if (logical == "uuid" && is_fixed && type.size == kUuidBytes) {
    type.meaning = AvroType::kUuid;
  } else if (logical == "duration" && is_fixed && type.size == kDurationBytes) {
    type.meaning = AvroType::kDuration;
  } else if (connect == kVariableScaleDecimal && is_scale_and_value(type)) {
    type.meaning = AvroType::kVariableDecimal;
  }
}

// The JSON reader bounds the depth of its recursion.
class Compiler {
 public:
  explicit Compiler(std::deque<AvroType>& types) : types_(&types) {}

  const AvroType* compile(const JsonNode& node, std::string_view space) {
    if (node.is(Field::kArray)) {
      return compile_union(node, space);
    }
    const JsonNode& name = node.is(Field::kObject) ? node["type"] : node;
    if (name.is(Field::kObject) || name.is(Field::kArray)) {
      return compile(name, space);
    }
    const std::optional<AvroType::Kind> kind = kind_named(name.text());
    if (!kind) {
      return find(name.text(), space);
    }
    AvroType& type = types_->emplace_back();
    type.kind = *kind;
    read_parts(node, space, type);
    read_meaning(node, type);
    return &type;
  }

 private:
  const AvroType* compile_union(const JsonNode& node, std::string_view space) {
    AvroType& type = types_->emplace_back();
    type.kind = AvroType::kUnion;
    for (const JsonNode& branch : node.children) {
      type.inner.push_back(compile(branch, space));
      if (type.inner.back()->kind == AvroType::kUnion) {
        throw BadMessage("a union holds a union");
      }
    }
    return &type;
  }

  [[nodiscard]] const AvroType* find(std::string_view name, std::string_view space) const {
    for (const std::string& full : {qualify(name, space), std::string(name)}) {
      if (const auto found = named_.find(full); found != named_.end()) {
        return found->second;
      }
    }
    throw BadMessage("the type \"" + abbreviate(name) + "\" is not defined");
  }

  // Returns the type's namespace.
  std::string define(const JsonNode& node, std::string_view space, const AvroType& type) {
    const JsonNode& own_space = node["namespace"];
    const std::string name = qualify(require(node, "name", Field::kString).text(),
                                     own_space.is(Field::kString) ? own_space.text() : space);
    if (name.size() > kMaxNameBytes) {
      throw BadMessage("the name \"" + abbreviate(name) + "\" is too long");
    }
    named_[name] = &type;
    const size_t dot = name.rfind('.');
    return dot == std::string::npos ? "" : name.substr(0, dot);
  }

  void read_parts(const JsonNode& node, std::string_view space, AvroType& type) {
    if (type.kind == AvroType::kRecord) {
      read_fields(require(node, "fields", Field::kArray), define(node, space, type), type);
    } else if (type.kind == AvroType::kEnum) {
      define(node, space, type);
      for (const JsonNode& symbol : require(node, "symbols", Field::kArray).children) {
        type.names.push_back({std::string(symbol.text())});
      }
    } else if (type.kind == AvroType::kFixed) {
      define(node, space, type);
      type.size = require_count(node, "size");
    } else if (type.kind == AvroType::kArray || type.kind == AvroType::kMap) {
      type.inner = {compile(node[type.kind == AvroType::kMap ? "values" : "items"], space)};
    }
  }

  void read_fields(const JsonNode& fields, std::string_view space, AvroType& record) {
    std::set<std::string_view> taken;
    for (const JsonNode& field : fields.children) {
      taken.insert(require(field, "name", Field::kString).text());
    }
    for (const JsonNode& field : fields.children) {
      record.inner.push_back(compile(field["type"], space));
      Selection::Names& names = record.names.emplace_back(1, std::string(field["name"].text()));
      for (const JsonNode& alias : field["aliases"].children) {
        if (taken.insert(alias.text()).second) {
          names.emplace_back(alias.text());
        }
      }
    }
  }

  // Each name holds a copy of its namespace.
  static constexpr size_t kMaxNameBytes = 1024;

  std::deque<AvroType>* types_;
  std::map<std::string, const AvroType*> named_;
};

}  // namespace

AvroSchema::AvroSchema(std::span<const SchemaText> texts) {
  Arena arena;
  JsonReader reader(arena);
  Compiler compiler(types_);
  for (const SchemaText& text : texts) {
    root_ = compiler.compile(reader.read_tree(text.text), "");
  }
}

std::unique_ptr<Schema> compile_avro_schema(std::span<const SchemaText> texts) {
  return std::make_unique<AvroSchema>(texts);
}

}  // namespace olap
