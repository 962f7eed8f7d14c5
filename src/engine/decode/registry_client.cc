#include "engine/decode/registry_client.h"

#include <curl/curl.h>

#include <filesystem>
#include <set>
#include <utility>

#include "engine/runtime/error.h"

namespace olap {
namespace {

constexpr long kConnectSeconds = 5;
constexpr long kRequestSeconds = 15;
constexpr size_t kMaxSchemaBytes = size_t{8} << 20;  // references included
constexpr size_t kMaxReferences = 256;
constexpr long kHttpOk = 200;
constexpr long kHttpUnauthorized = 401;
constexpr long kHttpForbidden = 403;
constexpr long kHttpNotFound = 404;

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

std::vector<std::string> split_urls(std::string_view list) {
  std::vector<std::string> urls;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const std::string_view url = trim_json_space(list.substr(start, end - start));
    urls.emplace_back(url.substr(0, url.find_last_not_of('/') + 1));
    start = end + 1;
  }
  return urls;
}

// The errors do not quote the address, which may hold a password.
void check_url(const std::string& url) {
  if (url.find('@') != std::string::npos) {
    throw Error(sqlstate::kInvalidParameter, "option \"schema_registry\" must hold no credentials",
                "Put registry_username and registry_password into a user mapping.");
  }
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const std::string folded = fold_case(url);
  if ((!folded.starts_with("http://") && !folded.starts_with("https://")) ||
      url.find_first_of("?#") != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    throw Error(sqlstate::kInvalidParameter, "invalid value for option \"schema_registry\"",
                "Give addresses such as 'https://host:8081', separated by commas.");
  }
}

[[noreturn]] void throw_too_large() {
  throw BadMessage("with its references it has more than " + std::to_string(kMaxSchemaBytes) +
                   " bytes or " + std::to_string(kMaxReferences) + " parts");
}

size_t receive(char* data, size_t /*one*/, size_t size, void* state) noexcept {
  auto* body = static_cast<std::string*>(state);
  OlapError ignored;
  return body->size() <= kMaxSchemaBytes && guarded(&ignored, [&] { body->append(data, size); })
             ? size
             : 0;
}

std::string describe_status(long status) {
  const bool refused = status == kHttpUnauthorized || status == kHttpForbidden;
  return "HTTP status " + std::to_string(status) +
         (refused ? "; check registry_username and registry_password in the user mapping" : "");
}

// Missing for an answer that is not JSON, such as a proxy's.
JsonNode read_answer(JsonReader& reader, const std::string& body) {
  try {
    return reader.read_tree(body);
  } catch (const BadMessage&) {
    return {};
  }
}

}  // namespace

RegistryAddress::RegistryAddress(const OlapRegistryOptions& options)
    : urls(split_urls(options.urls)),
      username(text_or_empty(options.username)),
      password(text_or_empty(options.password)),
      ca_location(text_or_empty(options.ca_location)) {}

struct RegistryClient::Download {
  Arena arena;
  JsonReader reader{arena};
  size_t bytes = 0;
  std::set<std::string> references;
  std::vector<SchemaText> texts;
};

RegistryClient::RegistryClient(RegistryAddress address)
    : address_(std::move(address)), curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) {
    throw std::bad_alloc();
  }
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kRequestSeconds);
  curl_easy_setopt(curl, CURLOPT_PROXY, "");  // The server's environment is not the table owner's.
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  if (!address_.username.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, address_.username.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, address_.password.c_str());
  }
  if (!address_.ca_location.empty()) {
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(address_.ca_location, ignored);
    curl_easy_setopt(curl, is_folder ? CURLOPT_CAPATH : CURLOPT_CAINFO,
                     address_.ca_location.c_str());
  }
}

std::unique_ptr<Schema> RegistryClient::fetch(uint32_t id) {
  Download download;
  const JsonNode answer = get("/schemas/ids/" + std::to_string(id), download);
  const std::string_view type = answer["schemaType"].text();
  if (type == "JSON") {
    return make_json_schema();
  }
  add_with_references(answer, "", download);
  return type == "PROTOBUF" ? compile_protobuf_schema(download.texts)
                            : compile_avro_schema(download.texts);
}

void RegistryClient::add_with_references(const JsonNode& answer, std::string_view name,
                                         Download& download) {
  for (const JsonNode& reference : answer["references"].children) {
    if (!download.references.emplace(reference["name"].text()).second) {
      continue;
    }
    if (download.references.size() > kMaxReferences) {
      throw_too_large();
    }
    const std::string_view version = reference["version"].text();
    const std::string path = "/subjects/" + escape(reference["subject"].text()) + "/versions/" +
                             escape(version) + "?deleted=true";
    add_with_references(get(path, download), reference["name"].text(), download);
  }
  download.texts.push_back({std::string(name), std::string(answer["schema"].text())});
}

std::string RegistryClient::escape(std::string_view text) {
  const std::string terminated(text);
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(curl_.get(), terminated.c_str(), 0), curl_free);
  if (!escaped) {
    throw std::bad_alloc();
  }
  return escaped.get();
}

// Starts with the node that answered last.
JsonNode RegistryClient::get(const std::string& path, Download& download) {
  std::string failure;
  for (size_t tried = 0; tried < address_.urls.size(); ++tried) {
    long status = 0;
    std::string body;
    failure = try_get(address_.urls[node_] + path, status, body);
    if (status == kHttpOk && (download.bytes += body.size()) > kMaxSchemaBytes) {
      throw_too_large();
    }
    if (failure.empty()) {
      JsonNode answer = read_answer(download.reader, body);
      if (status == kHttpOk && answer["schema"].is(Field::kString)) {
        return answer;
      }
      // Any other 404 comes from a wrong address or a proxy.
      const std::string_view code = answer["error_code"].text();
      if (status == kHttpNotFound && (code == "40401" || code == "40402" || code == "40403")) {
        throw BadMessage(download.references.empty() ? "the registry does not have it"
                                                     : "the registry lacks one of its references");
      }
      failure = status == kHttpOk ? "the answer holds no schema" : describe_status(status);
    }
    node_ = (node_ + 1) % address_.urls.size();
  }
  throw Error(sqlstate::kIoError, failure);
}

std::string RegistryClient::try_get(const std::string& url, long& status, std::string& body) {
  curl_easy_setopt(curl_.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, &body);
  const CURLcode result = curl_easy_perform(curl_.get());
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
  return result == CURLE_OK ? "" : curl_easy_strerror(result);
}

}  // namespace olap

bool olap_registry_check_urls(const char* urls, OlapError* error) {
  return olap::guarded(error, [&] {
    for (const std::string& url : olap::split_urls(urls)) {
      olap::check_url(url);
    }
  });
}
