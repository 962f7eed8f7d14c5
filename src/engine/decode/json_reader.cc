#include "engine/decode/json_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "engine/decode/number_text.h"

namespace olap {
namespace {

namespace json = simdjson::ondemand;

static_assert(kSimdPadding >= simdjson::SIMDJSON_PADDING);

constexpr size_t kMaxRememberedKeys = 2048;
constexpr size_t kMaxRememberedKeyBytes = kSimdPadding - 1;
constexpr size_t kMaxTreeNodes = 1'000'000;

bool is_json_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

struct Target {
  std::vector<std::string> path;
  int slot;
};

// The wanted paths that start with some keys, whatever their case.
struct Node {
  struct RememberedKey {
    std::string key;
    Node* child = nullptr;
  };

  [[nodiscard]] Node* find(std::string_view key) const {
    const auto found = children.find(fold_case(key));
    return found == children.end() ? nullptr : found->second.get();
  }

  std::vector<Target> targets;
  std::unordered_map<std::string, std::unique_ptr<Node>> children;
  // By position in the last object here. Producers keep their keys' order, so most keys are then
  // recognised by one comparison.
  std::vector<RememberedKey> remembered;
};

json::field unwrap(simdjson::simdjson_result<json::field>&& result) {
  return std::move(result);
}

[[noreturn]] void throw_invalid(std::string_view cause) {
  throw BadMessage("invalid JSON: " + std::string(cause));
}

template <typename Read>
auto translating_errors(const Read& read) {
  try {
    return read();
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) {
      throw std::bad_alloc();
    }
    throw_invalid(error.what());
  }
}

}  // namespace

class JsonReader::Walker {
 public:
  explicit Walker(Arena& arena) : arena_(&arena) {}

  Node& root() { return root_; }

  void read_object(std::string_view text, std::span<Field> slots) {
    slots_ = slots;
    ranks_.assign(slots.size(), 0);
    start(text);
    if (text.front() != '{') {
      throw BadMessage("the message is not a JSON object");
    }
    walk_object(document_.get_object(), &root_, 0);
    if (document_.current_location().error() == simdjson::SUCCESS) {
      throw_invalid("text follows the object");
    }
  }

  std::string_view to_array_literal(std::string_view text, const FieldConverter& converter) {
    literal_.clear();
    start(text);
    write_array(document_.get_array(), converter);
    return arena_->copy(literal_);
  }

  // The brackets spare us simdjson's separate interface for a document that is a scalar.
  Field read_value(std::string_view text) {
    start(arena_->copy("[" + std::string(text) + "]"));
    Field field;
    size_t count = 0;
    for (auto element : document_.get_array()) {
      field = walk(element.value(), nullptr, 0);
      ++count;
    }
    if (count != 1 || document_.current_location().error() == simdjson::SUCCESS) {
      throw_invalid("it is not one value");
    }
    return field;
  }

  JsonNode read_tree(std::string_view text) {
    JsonNode root{.key = {}, .value = read_value(text), .children = {}};
    if (root.value.kind == Field::kObject || root.value.kind == Field::kArray) {
      size_t node_count = 0;
      start(root.value.json);
      grow(root, document_.get_value(), node_count);
    }
    return root;
  }

 private:
  // The text has been checked, its depth too.
  void grow(JsonNode& node, json::value value, size_t& node_count) {
    if (++node_count > kMaxTreeNodes) {
      throw BadMessage("a schema or an array has more than " + std::to_string(kMaxTreeNodes) +
                       " values");
    }
    const json::json_type type = value.type();
    if (type == json::json_type::object) {
      node.value.kind = Field::kObject;
      for (auto result : value.get_object()) {
        json::field field = unwrap(std::move(result));
        JsonNode& child = node.children.emplace_back();
        child.key = arena_->copy(field.unescaped_key().value());
        grow(child, field.value(), node_count);
      }
    } else if (type == json::json_type::array) {
      node.value.kind = Field::kArray;
      for (auto element : value.get_array()) {
        grow(node.children.emplace_back(), element.value(), node_count);
      }
    } else {
      node.value = walk(value, nullptr, 0);
    }
  }

  void start(std::string_view text) {
    document_ = parser_.iterate(text.data(), text.size(), text.size() + kSimdPadding).value();
  }

  // `node` is nullptr where nothing is wanted. `depth` counts the keys that lead to the value.
  Field walk(json::value value, Node* node, int depth) {
    const std::string_view token = trim_json_space(value.raw_json_token());
    if (token.starts_with('"')) {
      return read_string(value, token);
    }
    if (!token.starts_with('{') && !token.starts_with('[')) {
      return read_literal(token);
    }
    if (depth >= OLAP_MAX_MESSAGE_DEPTH) {
      throw_too_deep();
    }
    node = node != nullptr && !node->children.empty() ? node : nullptr;
    const bool is_object = token[0] == '{';
    if (is_object) {
      walk_object(value.get_object(), node, depth);
    } else {
      walk_array(value.get_array(), node, depth);
    }
    const char* end = nullptr;
    if (document_.current_location().get(end) != simdjson::SUCCESS) {
      throw_invalid("the message ends early");
    }
    const std::string_view text = trim_json_space({token.data(), end});
    return {.kind = is_object ? Field::kObject : Field::kArray, .text = text, .json = text};
  }

  static Field read_literal(std::string_view token) {
    Field::Kind kind = Field::kNumber;
    if (token == "null") {
      kind = Field::kNull;
    } else if (token == "true" || token == "false") {
      kind = Field::kBool;
    } else if (!NumberText::parse(token)) {
      throw_invalid("\"" + abbreviate(token) + "\" is not a value");
    }
    return {.kind = kind, .text = token, .json = token};
  }

  Field read_string(json::value& value, std::string_view token) {
    Field field{.kind = Field::kString, .text = token.substr(1, token.size() - 2), .json = token};
    if (token.find('\\') == std::string_view::npos) {
      value.get_raw_json_string().value();
      return field;
    }
    field.text = arena_->copy(value.get_string().value());
    field.has_nul = field.text.find('\0') != std::string_view::npos;
    if (!is_valid_utf8(field.text)) {
      throw_invalid("a string has half of a surrogate pair");
    }
    return field;
  }

  void walk_object(json::object object, Node* node, int depth) {
    size_t position = 0;
    for (auto result : object) {
      json::field field = unwrap(std::move(result));
      Node* child = read_key(field, node, position++, depth);
      offer(walk(field.value(), child, depth + 1), child);
    }
  }

  void walk_array(json::array array, Node* node, int depth) {
    size_t position = 0;
    for (auto element : array) {
      Node* child = nullptr;
      if (node != nullptr) {
        keys_[depth] = {};
        child = node->find(std::to_string(position++));
      }
      offer(walk(element.value(), child, depth + 1), child);
    }
  }

  Node* read_key(json::field& field, Node* node, size_t position, int depth) {
    const char* raw = field.key().raw();
    if (node != nullptr && position < node->remembered.size()) {
      const auto& [key, child] = node->remembered[position];
      if (std::memcmp(raw, key.data(), key.size()) == 0 && raw[key.size()] == '"') {
        keys_[depth] = {raw, key.size()};
        return child;
      }
    }
    const std::string_view key = field.unescaped_key();
    if (node == nullptr) {
      return nullptr;
    }
    keys_[depth] = key;
    Node* child = node->find(key);
    if (position < kMaxRememberedKeys && key.size() <= kMaxRememberedKeyBytes &&
        key.find_first_of("\"\\") == std::string_view::npos) {
      node->remembered.resize(std::max(node->remembered.size(), position + 1),
                              {"", node->find("")});
      node->remembered[position] = {std::string(key), child};
    }
    return child;
  }

  void offer(const Field& field, const Node* node) {
    if (node == nullptr) {
      return;
    }
    for (const Target& target : node->targets) {
      int rank = 0;
      for (size_t level = 0; level < target.path.size(); ++level) {
        rank += keys_[level] == target.path[level] ? 1 : 0;
      }
      if (rank >= ranks_[target.slot]) {
        ranks_[target.slot] = rank;
        slots_[target.slot] = field;
      }
    }
  }

  // In an array of JSON values, an inner array is a value and not a dimension.
  void write_array(json::array array, const FieldConverter& converter) {
    literal_ += '{';
    bool first = true;
    for (auto result : array) {
      if (!std::exchange(first, false)) {
        literal_ += converter.column().array_delimiter;
      }
      json::value element = result.value();
      if (element.type() == json::json_type::array &&
          converter.column().syntax != OLAP_SYNTAX_JSON) {
        write_array(element.get_array(), converter);
      } else {
        converter.write_element(walk(element, nullptr, 0), literal_);
      }
    }
    literal_ += '}';
  }

  Arena* arena_;
  Node root_;
  json::parser parser_;
  json::document document_;
  std::string_view keys_[OLAP_MAX_MESSAGE_DEPTH];  // that lead to the value being read
  std::span<Field> slots_;
  std::vector<int> ranks_;  // of the field in each slot
  std::string literal_;
};

JsonReader::JsonReader(Arena& arena) : walker_(std::make_unique<Walker>(arena)) {}
JsonReader::~JsonReader() = default;

void JsonReader::want(std::vector<std::string> path, int slot) {
  if (path.size() > OLAP_MAX_MESSAGE_DEPTH) {
    return;  // No message that is accepted has such a field.
  }
  Node* node = &walker_->root();
  for (const std::string& key : path) {
    std::unique_ptr<Node>& child = node->children[fold_case(key)];
    if (!child) {
      child = std::make_unique<Node>();
    }
    node = child.get();
  }
  node->targets.push_back({std::move(path), slot});
}

bool JsonReader::wants_fields() const {
  return !walker_->root().children.empty();
}

void JsonReader::read_object(std::string_view json, std::span<Field> slots) {
  translating_errors([&] { walker_->read_object(json, slots); });
}

Field JsonReader::read_value(std::string_view json) {
  return translating_errors([&] { return walker_->read_value(json); });
}

JsonNode JsonReader::read_tree(std::string_view json) {
  return translating_errors([&] { return walker_->read_tree(json); });
}

std::string_view JsonReader::to_array_literal(const Field& array, const FieldConverter& converter) {
  return walker_->to_array_literal(array.json, converter);
}

const JsonNode& JsonNode::operator[](std::string_view name) const {
  static const JsonNode kAbsent;
  const auto found = std::ranges::find(children, name, &JsonNode::key);
  return found == children.end() ? kAbsent : *found;
}

void throw_too_deep() {
  throw BadMessage("the message is nested more than " + std::to_string(OLAP_MAX_MESSAGE_DEPTH) +
                   " levels deep");
}

bool is_valid_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string_view trim_json_space(std::string_view text) {
  while (!text.empty() && is_json_space(text.back())) {
    text.remove_suffix(1);
  }
  while (!text.empty() && is_json_space(text.front())) {
    text.remove_prefix(1);
  }
  return text;
}

}  // namespace olap
