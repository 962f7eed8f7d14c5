#include "engine/decode/schema_cache.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "engine/decode/registry_client.h"
#include "engine/runtime/error.h"
#include "engine/runtime/thread_pool.h"

namespace olap {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRetryInterval = std::chrono::milliseconds(500);
// Well above the longest pause between a stream's attempts.
constexpr auto kForgetAfter = std::chrono::seconds(60);
// Beyond this many, schemas that are not in use are forgotten too.
constexpr size_t kKeptSchemas = 1000;

// Guarded by its registry's mutex.
struct Entry {
  [[nodiscard]] bool is_settled() const { return schema != nullptr || !refusal.empty(); }

  uint32_t id = 0;
  Clock::time_point first_wanted;
  Clock::time_point last_wanted;
  std::unique_ptr<Schema> schema;
  std::string refusal;  // why there is no schema
  std::string failure;  // of the last attempt to find out
};
using SharedEntry = std::shared_ptr<Entry>;

class Registry : public std::enable_shared_from_this<Registry> {
 public:
  explicit Registry(const RegistryAddress& address) : client_(address) {}

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  SharedEntry want(uint32_t id) {
    const auto held = lock();
    const Clock::time_point now = Clock::now();
    forget_unused(now);
    if (!entries_.contains(id)) {
      const auto made = std::make_shared<Entry>();
      made->id = id;
      made->first_wanted = now;
      queue_.push_front(made);
      entries_.emplace(id, made);
      queued_.notify_one();
    }
    const SharedEntry& entry = entries_.at(id);
    entry->last_wanted = now;
    if (!queue_.empty() && !fetching_) {
      fetching_ = start_on_pool_thread([self = shared_from_this()] { self->fetch_all(); });
    }
    return entry;
  }

  // The registry may have the schema by the time that another message names it.
  void forget_if_refused(const SharedEntry& entry) {
    const auto held = lock();
    const auto found = entries_.find(entry->id);
    if (!entry->refusal.empty() && found != entries_.end() && found->second == entry) {
      entries_.erase(found);
    }
  }

 private:
  void forget_unused(Clock::time_point now) {
    if (now - last_sweep_ < kRetryInterval) {
      return;
    }
    last_sweep_ = now;
    const bool crowded = entries_.size() > kKeptSchemas;
    std::erase_if(entries_, [&](const auto& item) {
      const Entry& entry = *item.second;
      return item.second.use_count() == 1 && now - entry.last_wanted > kForgetAfter &&
             (crowded || entry.schema == nullptr);
    });
  }

  // Repeats a failed fetch for as long as it is wanted, so that a stream finds it done.
  void fetch_all() noexcept {
    auto held = lock();
    while (!queue_.empty()) {
      if (!queue_.front()->failure.empty()) {
        queued_.wait_for(held, kRetryInterval);
      }
      const SharedEntry entry = queue_.front();
      queue_.pop_front();
      if (!entry->failure.empty() && Clock::now() - entry->last_wanted > kForgetAfter) {
        entries_.erase(entry->id);
        continue;
      }
      OlapError error;
      if (!guarded(&error, [&] { fetch(entry, held); })) {
        entry->failure = "out of memory";  // short enough to need none
        entries_.erase(entry->id);
      }
    }
    fetching_ = false;
  }

  void fetch(const SharedEntry& entry, std::unique_lock<std::mutex>& held) {
    std::unique_ptr<Schema> schema;
    std::string refusal;
    OlapError error;
    held.unlock();
    const bool answered = guarded(&error, [&] {
      try {
        schema = client_.fetch(entry->id);
      } catch (const BadMessage& bad) {
        refusal = "schema " + std::to_string(entry->id) + " cannot be used: " + bad.what();
      }
    });
    held.lock();
    entry->schema = std::move(schema);
    entry->refusal = std::move(refusal);
    if (!answered) {
      entry->failure = error.message;
      queue_.push_back(entry);
    }
  }

  RegistryClient client_;  // the fetching thread's
  std::mutex mutex_;
  std::condition_variable queued_;
  std::unordered_map<uint32_t, SharedEntry> entries_;
  std::deque<SharedEntry> queue_;  // first attempts come first
  bool fetching_ = false;
  Clock::time_point last_sweep_;
};

class CachedSource final : public SchemaSource {
 public:
  explicit CachedSource(std::shared_ptr<Registry> registry) : registry_(std::move(registry)) {}
  CachedSource(const CachedSource&) = delete;
  CachedSource& operator=(const CachedSource&) = delete;

  // After a wait or a failure the same messages come again, and must find all that is known by
  // then.
  ~CachedSource() override {
    if (refused_ && !failed_) {
      for (const auto& [id, entry] : entries_) {
        registry_->forget_if_refused(entry);
      }
    }
  }

  void request(uint32_t id) override {
    if (!entries_.contains(id)) {
      entries_.emplace(id, registry_->want(id));
    }
  }

  [[nodiscard]] bool is_awaited(int64_t patience_ms) const override {
    const auto held = registry_->lock();
    const Clock::time_point now = Clock::now();
    bool awaited = false;
    for (const auto& [id, entry] : entries_) {
      if (entry->is_settled()) {
        continue;
      }
      const auto age = std::chrono::floor<std::chrono::milliseconds>(now - entry->first_wanted);
      if (!entry->failure.empty() || age.count() >= patience_ms) {
        return false;
      }
      awaited = true;
    }
    return awaited;
  }

  const Schema& find(uint32_t id) override {
    if (last_ == nullptr || last_id_ != id) {
      last_ = &look_up(id);
      last_id_ = id;
    }
    return *last_;
  }

 private:
  const Schema& look_up(uint32_t id) {
    request(id);
    const Entry& entry = *entries_[id];
    const auto held = registry_->lock();
    if (entry.schema != nullptr) {
      return *entry.schema;
    }
    if (!entry.refusal.empty()) {
      refused_ = true;
      throw BadMessage(entry.refusal);
    }
    failed_ = true;
    throw Error(sqlstate::kIoError, "waiting for schema " + std::to_string(id) +
                                        " from the schema registry: " +
                                        (entry.failure.empty() ? "no answer yet" : entry.failure));
  }

  std::shared_ptr<Registry> registry_;
  std::unordered_map<uint32_t, SharedEntry> entries_;
  const Schema* last_ = nullptr;
  uint32_t last_id_ = 0;
  bool refused_ = false;
  bool failed_ = false;
};

}  // namespace

std::unique_ptr<SchemaSource> open_registry(const OlapRegistryOptions& options) {
  // Never destroyed, as a fetch may still run when the process exits.
  static auto& registries = *new std::map<RegistryAddress, std::shared_ptr<Registry>>;
  const RegistryAddress address(options);
  std::shared_ptr<Registry>& registry = registries[address];
  if (!registry) {
    registry = std::make_shared<Registry>(address);
  }
  return std::make_unique<CachedSource>(registry);
}

}  // namespace olap
