#include "engine/sort/run.h"

#include <algorithm>
#include <utility>

namespace olap {

RunWriter::RunWriter(std::shared_ptr<SpillFile> file) : run_{.file = std::move(file)} {}

void RunWriter::add(const char* row) {
  const size_t size = RowFormat::size_of(row);
  run_.largest_row = std::max(run_.largest_row, size);
  if (used_ + size > block_.size()) {
    append(block_.data(), std::exchange(used_, 0));
  }
  if (size > block_.size()) {
    append(row, size);
  } else {
    std::memcpy(block_.data() + used_, row, size);
    used_ += size;
  }
}

Run RunWriter::finish() {
  append(block_.data(), used_);
  return std::move(run_);
}

void RunWriter::append(const char* data, size_t size) {
  checkpoint();
  const uint64_t offset = run_.file->append(data, size);
  if (run_.begin == run_.end) {
    run_.begin = offset;
  }
  run_.end = offset + size;
}

const char* RunReader::next() {
  if (!run_.entries.empty()) {
    prefetch_ahead(run_.entries, 0);
    const char* row = run_.entries.front().row;
    run_.entries = run_.entries.subspan(1);
    return row;
  }
  if (run_.begin == run_.end) {
    return nullptr;
  }
  if (!holds_whole_row()) {
    read_block();
  }
  const char* row = unread_.data();
  unread_.remove_prefix(RowFormat::size_of(row));
  run_.begin += RowFormat::size_of(row);
  return row;
}

bool RunReader::holds_whole_row() const {
  return unread_.size() >= RowFormat::kHeaderSize &&
         unread_.size() >= RowFormat::size_of(unread_.data());
}

// A row that the last block cut short is read again.
void RunReader::read_block() {
  checkpoint();
  if (block_.size() == 0) {
    block_ = Buffer(std::max(kRunBlockBytes, run_.largest_row));
  }
  unread_ = {block_.data(), std::min<size_t>(block_.size(), run_.end - run_.begin)};
  run_.file->read(run_.begin, block_.data(), unread_.size());
}

}  // namespace olap
