#include "engine/sort/merger.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

namespace olap {

Merger::Merger(const RowFormat& format, std::vector<Run> runs, uint64_t bound)
    : format_(format), rows_left_(runs.empty() ? 0 : bound), tree_(2 * runs.size()) {
  readers_.reserve(runs.size());
  for (Run& run : runs) {
    readers_.emplace_back(std::move(run));
  }
  for (size_t node = tree_.size(); node-- > 1;) {
    if (node >= readers_.size()) {
      tree_[node] = read_head(node - readers_.size());
    } else {
      replay(node);
    }
  }
}

Merger::Head Merger::read_head(size_t reader) {
  const char* row = readers_[reader].next();
  return {row != nullptr ? key_prefix(format_, row) : std::numeric_limits<uint64_t>::max(), row,
          reader};
}

void Merger::replay(size_t node) {
  const Head& left = tree_[2 * node];
  const Head& right = tree_[2 * node + 1];
  bool right_wins = right.prefix < left.prefix;
  if (left.prefix == right.prefix) {
    right_wins =
        left.row == nullptr || (right.row != nullptr && format_.compare(right.row, left.row) < 0);
  }
  tree_[node] = tree_[2 * node + (right_wins ? 1 : 0)];
}

const char* Merger::next() {
  if (rows_left_ == 0) {
    return nullptr;
  }
  --rows_left_;
  if (std::exchange(started_, true)) {
    const size_t leaf = readers_.size() + tree_[1].reader;
    tree_[leaf] = read_head(tree_[1].reader);
    for (size_t node = leaf / 2; node > 0; node /= 2) {
      replay(node);
    }
  }
  return tree_[1].row;
}

void reduce_runs(const RowFormat& format, std::vector<Run>& runs, uint64_t bound, size_t memory) {
  size_t block_size = kRunBlockBytes;
  for (const Run& run : runs) {
    block_size = std::max(block_size, run.largest_row);
  }
  const size_t fan_in = std::max<size_t>(memory / block_size, 2);
  std::shared_ptr<SpillFile> file;
  size_t first = 0;  // runs are a queue, so each row is merged about equally often
  while (runs.size() - first > fan_in) {
    // A file for each pass: that of the pass before goes when its last run is merged.
    if (file == nullptr || runs[first].file == file) {
      file = std::make_shared<SpillFile>();
    }
    const size_t count = std::min(fan_in, runs.size() - first - fan_in + 1);
    const std::span<Run> taken = std::span(runs).subspan(first, count);
    Merger merger(format,
                  {std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end())},
                  bound);
    RunWriter writer(file);
    while (const char* row = merger.next()) {
      writer.add(row);
    }
    runs.push_back(writer.finish());
    first += count;
  }
  runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(first));
}

}  // namespace olap
