#include "engine/stream/log_check.h"

#include <xxhash.h>

#include <iterator>

namespace olap {

Sighting Sighting::of(const OlapMessage& message) {
  const uint64_t of_key =
      XXH3_64bits_withSeed(message.key.data, message.key.size, message.timestamp);
  const uint64_t hash = XXH3_64bits_withSeed(message.value.data, message.value.size, of_key);
  return {message.offset, static_cast<int64_t>(hash), message.timestamp};
}

void LogCheck::start(int32_t partition, const OlapWitness& witness) {
  if (witness.offset != OLAP_NO_OFFSET) {
    source_->request_sighting(partition, witness.offset);
    running_[partition] = {witness};
  }
}

void LogCheck::start_search(int32_t partition) {
  source_->request_sighting(partition, kLogBegin);
  running_[partition] = {{OLAP_NO_OFFSET, 0, -1}};
}

bool LogCheck::poll() {
  for (auto entry = running_.begin(); entry != running_.end();) {
    const std::optional<Sighting> seen = source_->take_sighting(entry->first);
    entry = seen && judge(entry->first, entry->second, *seen) ? running_.erase(entry)
                                                              : std::next(entry);
  }
  return running_.empty();
}

bool LogCheck::judge(int32_t partition, Check& check, const Sighting& seen) {
  const OlapWitness& witness = check.witness;
  if (witness.offset == OLAP_NO_OFFSET) {
    found_[partition] = seen;
    return true;
  }
  if (seen.offset != witness.offset && !check.witness_is_gone) {
    check.witness_is_gone = true;
    source_->request_sighting(partition, kLogBegin);
    return false;
  }
  if (seen.offset == witness.offset
          ? seen.hash != witness.hash
          : seen.offset < witness.offset && seen.timestamp > witness.horizon) {
    failed_.insert(partition);
  }
  return true;
}

}  // namespace olap
