#include "engine/cube/splitter.h"

#include <algorithm>
#include <array>

#include "engine/cube/limits.h"
#include "engine/segment/cancellable_loop.h"

namespace olap {

Splitter::Splitter(const Combinations& combinations, const Measures& measures, uint32_t leaf_rows,
                   uint32_t most_records)
    : combinations_(combinations),
      layout_(measures.layout()),
      leaf_rows_(leaf_rows),
      // States are addressed by 32 bits.
      most_records_(std::min({most_records, kMaxSegmentRows, UINT32_MAX / layout_.words()})) {
  add_records(combinations.suffix_count(0));
  measures.add_rows(combinations, states_.data(), blobs_);
  for_each_index(record_count_, [&](size_t record) {
    uint32_t suffix = suffixes_[record] = record;
    for (int level = 0; level < combinations.level_count(); ++level) {
      std::tie(codes_of(record)[level], suffix) = combinations.split(level, suffix);
    }
  });
  TreeNode root{};
  root.end = record_count_;
  root.total = add_total(root, 0);
  add_node(root);
  split(0, 0);
}

uint32_t Splitter::add_records(uint32_t count) {
  if (count > most_records_ - record_count_) {
    throw TreeSkipped(OLAP_STAR_TREE_TOO_LARGE);
  }
  const size_t words = layout_.words();
  require_memory(count * words * sizeof(int64_t));
  const uint32_t first = std::exchange(record_count_, record_count_ + count);
  states_.reserve(record_count_ * words);
  codes_.reserve(size_t{record_count_} * combinations_.level_count() + 1);
  suffixes_.reserve(record_count_);
  std::fill_n(&states_[first * words], count * words, 0);
  return first;
}

void Splitter::add_node(const TreeNode& node) {
  nodes_.reserve(node_count_ + 1);
  nodes_[node_count_++] = node;
}

void Splitter::merge_records(const TreeNode& node, uint32_t first, const uint32_t* offsets) {
  // Few enough that merging sketches stays cancellable.
  constexpr uint32_t kStep = 256;
  std::array<uint32_t, kStep> into;
  std::array<uint32_t, kStep> from;
  for (uint32_t done = 0; done < node.end - node.begin; done += kStep) {
    checkpoint();
    require_memory();
    const uint32_t size = std::min(kStep, node.end - node.begin - done);
    for (uint32_t i = 0; i < size; ++i) {
      into[i] = (first + (offsets != nullptr ? offsets[done + i] : 0)) * layout_.words();
      from[i] = (node.begin + done + i) * layout_.words();
    }
    layout_.merge({states_.data(), into.data(), size, &blobs_},
                  {states_.data(), from.data(), size, &blobs_});
  }
}

uint32_t Splitter::add_total(const TreeNode& node, int level) {
  if (node.end - node.begin == 1) {
    return node.begin;
  }
  const uint32_t total = add_records(1);
  for (int i = 0; i < combinations_.level_count(); ++i) {
    codes_of(total)[i] = i < level ? code(node.begin, i) : combinations_.dimension(i).max_code();
  }
  merge_records(node, total, nullptr);
  return total;
}

// The node's records have the suffixes of the next level by now.
void Splitter::add_star_child(const TreeNode& node, int level) {
  const uint32_t size = node.end - node.begin;
  const Buffer keys(size * sizeof(uint64_t));
  std::copy_n(&suffixes_[node.begin], size, keys.as<uint64_t>());
  const Ranking ranking({keys.as<uint64_t>(), size}, combinations_.suffix_count(level + 1) - 1);
  const uint32_t first = add_records(ranking.keys().size());
  const uint32_t starred = combinations_.dimension(level).max_code();
  for_each_index(size, [&](size_t i) {
    const uint32_t record = first + ranking.ranks()[i];
    std::copy_n(codes_of(node.begin + i), combinations_.level_count(), codes_of(record));
    codes_of(record)[level] = starred;
    suffixes_[record] = suffixes_[node.begin + i];
  });
  merge_records(node, first, ranking.ranks());
  add_node({0, first, record_count_, node.total, 0, 0});
}

void Splitter::split(uint32_t index, int level) {  // NOLINT(misc-no-recursion): a level deeper
  const TreeNode node = nodes_[index];
  if (node.end - node.begin <= leaf_rows_ || level == combinations_.level_count()) {
    return;
  }
  const uint32_t first_child = node_count_;
  TreeNode child{0, node.begin, node.begin, 0, 0, 0};
  for_each_index(node.end - node.begin, [&](size_t /*i*/) {
    const uint32_t record = child.end++;
    std::tie(child.code, suffixes_[record]) = combinations_.split(level, suffixes_[record]);
    if (child.end == node.end || code(child.end, level) != child.code) {
      child.total = add_total(child, level + 1);
      add_node(child);
      child.begin = child.end;
    }
  });
  nodes_[index].first_child = first_child;
  nodes_[index].child_count = node_count_ - first_child;
  if (nodes_[index].child_count > 1) {
    add_star_child(node, level);
  }
  for (uint32_t next = first_child, end = node_count_; next < end; ++next) {
    split(next, level + 1);
  }
}

}  // namespace olap
