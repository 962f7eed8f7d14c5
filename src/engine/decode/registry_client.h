// Speaks to a Confluent-style schema registry, and waits for it.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/decode/json_reader.h"
#include "engine/decode/schema.h"

namespace olap {

struct RegistryAddress {
  explicit RegistryAddress(const OlapRegistryOptions& options);
  auto operator<=>(const RegistryAddress&) const = default;

  std::vector<std::string> urls;  // of the registry's nodes, without a last slash
  std::string username;
  std::string password;
  std::string ca_location;
};

// For one thread at a time. No error quotes the credentials or the text of an answer that failed.
class RegistryClient {
 public:
  explicit RegistryClient(RegistryAddress address);

  // Throws BadMessage if the registry says that it has no such schema, or the schema is not valid.
  // Any other exception says nothing about the schema.
  std::unique_ptr<Schema> fetch(uint32_t id);

 private:
  struct Download;

  void add_with_references(const JsonNode& answer, std::string_view name, Download& download);
  JsonNode get(const std::string& path, Download& download);
  std::string escape(std::string_view text);
  // Empty if the node has answered.
  std::string try_get(const std::string& url, long& status, std::string& body);

  RegistryAddress address_;
  size_t node_ = 0;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace olap
