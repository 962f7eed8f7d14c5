#include "engine/segment/part_cache.h"

#include <list>
#include <mutex>
#include <unordered_map>

#include "engine/runtime/shared_state.h"

namespace olap {
namespace {

// What an entry, its column and their allocations take beside the part's bytes, roughly.
constexpr size_t kEntryOverhead = 768;

struct KeyHash {
  size_t operator()(const PartKey& key) const noexcept {
    return key.segment.low + key.relation + (static_cast<size_t>(key.id.kind) << 20) +
           key.id.number;
  }
};

struct Entry {
  PartKey key;
  std::shared_ptr<const LoadedPart> loaded;
};

// Entries that share a bound, the most recently used first.
struct Shelf {
  size_t capacity;
  size_t used = 0;
  std::list<Entry> entries{};
};

size_t cost_of(const LoadedPart& loaded) {
  return loaded.mapped ? 1 : loaded.part.bytes.size() + kEntryOverhead;
}

class PartCache {
 public:
  std::shared_ptr<const LoadedPart> find(const PartKey& key) {
    const std::lock_guard lock(mutex_);
    follow_releases();
    const auto found = index_.find(key);
    if (found == index_.end()) {
      return nullptr;
    }
    std::list<Entry>& entries = shelf_of(*found->second->loaded).entries;
    entries.splice(entries.begin(), entries, found->second);
    return found->second->loaded;
  }

  void keep(const PartKey& key, std::shared_ptr<const LoadedPart> loaded) {
    Shelf& shelf = shelf_of(*loaded);
    std::list<Entry> added{{key, std::move(loaded)}};
    const std::lock_guard lock(mutex_);
    follow_releases();
    if (!index_.emplace(key, added.begin()).second) {
      return;
    }
    shelf.used += cost_of(*added.front().loaded);
    shelf.entries.splice(shelf.entries.begin(), added);
    shrink(shelf, shelf.capacity);
  }

  void release() {
    const std::lock_guard lock(mutex_);
    ++shared_state().cache_releases;
    follow_releases();
  }

 private:
  Shelf& shelf_of(const LoadedPart& loaded) { return loaded.mapped ? mapped_ : private_; }

  void shrink(Shelf& shelf, size_t capacity) {
    while (shelf.used > capacity) {
      shelf.used -= cost_of(*shelf.entries.back().loaded);
      index_.erase(shelf.entries.back().key);
      shelf.entries.pop_back();
    }
  }

  void follow_releases() {
    const uint64_t releases = shared_state().cache_releases.load(std::memory_order_relaxed);
    if (std::exchange(releases_, releases) != releases) {
      shrink(mapped_, 0);
      shrink(private_, 0);
    }
  }

  std::mutex mutex_;
  std::unordered_map<PartKey, std::list<Entry>::iterator, KeyHash> index_;
  Shelf mapped_{kMaxMappedParts};
  Shelf private_{kMaxPrivatePartBytes};
  uint64_t releases_ = 0;
};

// Never destroyed: threads of the pool may outlive the process's exit handlers.
PartCache& part_cache() {
  static auto* cache = new PartCache;
  return *cache;
}

}  // namespace

std::shared_ptr<const LoadedPart> find_kept_part(const PartKey& key) {
  return part_cache().find(key);
}

void keep_part(const PartKey& key, std::shared_ptr<const LoadedPart> loaded) {
  part_cache().keep(key, std::move(loaded));
}

void release_kept_parts() {
  part_cache().release();
}

}  // namespace olap
