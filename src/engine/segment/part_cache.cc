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
  uint64_t listed_at;
};

// A use only notes the time here. Moving the entry in its list would touch three more cache lines,
// which are all cold when many backends take turns.
struct Kept {
  std::shared_ptr<const LoadedPart> loaded;
  uint64_t used_at;
};

// Entries that share a bound, the most recently listed first.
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
    found->second.used_at = ++clock_;
    return found->second.loaded;
  }

  void keep(const PartKey& key, std::shared_ptr<const LoadedPart> loaded) {
    Shelf& shelf = shelf_of(*loaded);
    const size_t cost = cost_of(*loaded);
    std::list<Entry> added{{key, 0}};
    const std::lock_guard lock(mutex_);
    follow_releases();
    added.front().listed_at = ++clock_;
    if (!index_.emplace(key, Kept{std::move(loaded), clock_}).second) {
      return;
    }
    shelf.used += cost;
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
      Entry& oldest = shelf.entries.back();
      const auto found = index_.find(oldest.key);
      if (std::exchange(oldest.listed_at, found->second.used_at) != found->second.used_at) {
        shelf.entries.splice(shelf.entries.begin(), shelf.entries, std::prev(shelf.entries.end()));
        continue;
      }
      shelf.used -= cost_of(*found->second.loaded);
      index_.erase(found);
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
  std::unordered_map<PartKey, Kept, KeyHash> index_;
  uint64_t clock_ = 0;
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
