#include "engine/group/value_list.h"

#include <cstring>
#include <span>

#include "engine/group/blob.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr size_t kChunkBytes = size_t{16} << 10;
constexpr int kLatest = 0;
constexpr int kChunks = 1;

template <typename T>
std::string_view bytes_of_object(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

}  // namespace

void ValueList::add(const States& groups, const Vector& values, Arena& scratch) const {
  if (input_.form == Form::kBytes) {
    for (uint32_t row = 0; row < groups.size; ++row) {
      const std::string_view value = values.bytes()[row];
      const auto size = static_cast<uint32_t>(value.size());
      append_to_blob(groups[row][kLatest], bytes_of_object(size), *groups.blobs);
      append(groups[row], value, *groups.blobs);
    }
    return;
  }
  const int64_t* words = to_words(values, input_, groups.size, scratch);
  const States states = groups;
  for (uint32_t row = 0; row < states.size; ++row) {
    Blob* latest = blob_at(states[row][kLatest]);
    if (latest != nullptr && latest->size + sizeof(int64_t) < latest->capacity) {
      const uint32_t size = latest->size;
      std::memcpy(latest->data() + size, words + row, sizeof(int64_t));
      latest->size = size + sizeof(int64_t);
    } else {
      append(states[row], bytes_of_object(words[row]), *states.blobs);
    }
  }
}

void ValueList::merge(const States& into, const States& from) const {
  for (uint32_t row = 0; row < into.size; ++row) {
    if (from[row][kChunks] != 0) {
      append_to_blob(into[row][kChunks], blob_bytes(from[row][kChunks]), *into.blobs);
    }
    if (from[row][kLatest] != 0) {
      append(into[row], blob_bytes(from[row][kLatest]), *into.blobs);
    }
  }
}

void ValueList::append(int64_t* state, std::string_view bytes, Arena& blobs) const {
  append_to_blob(state[kLatest], bytes, blobs);
  Blob& latest = *blob_at(state[kLatest]);
  if (latest.size >= kChunkBytes) {
    append_to_blob(state[kChunks], bytes_of_object(store(blob_bytes(state[kLatest]))), blobs);
    latest.size = 0;
  }
}

ValueList::Chunk ValueList::store(std::string_view bytes) const {
  const MemoryBudget& budget = *current_budget();
  std::unique_lock lock(mutex_);
  if (budget.used() < budget.limit() / 2) {
    char* memory = stored_.allocate<char>(bytes.size());
    lock.unlock();
    std::ranges::copy(bytes, memory);
    return {memory, 0, bytes.size()};
  }
  if (!file_) {
    file_.emplace();
  }
  return {nullptr, file_->append(bytes.data(), bytes.size()), bytes.size()};
}

void ValueList::read(const int64_t* state,
                     const std::function<void(std::string_view)>& visit) const {
  const std::string_view places = blob_bytes(state[kChunks]);
  Arena loaded;
  for (const Chunk& chunk :
       std::span(reinterpret_cast<const Chunk*>(places.data()), places.size() / sizeof(Chunk))) {
    checkpoint();
    if (chunk.memory != nullptr) {
      visit({chunk.memory, chunk.size});
    } else if (file_) {
      loaded.reset();
      char* bytes = loaded.allocate<char>(chunk.size);
      file_->read(chunk.file_offset, bytes, chunk.size);
      visit({bytes, chunk.size});
    }
  }
  visit(blob_bytes(state[kLatest]));
}

}  // namespace olap
