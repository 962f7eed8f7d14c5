#include "engine/cube/traversal.h"

#include <algorithm>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// NOLINTBEGIN(misc-no-recursion): each call is a level deeper
class Walker {
 public:
  Walker(const StoredTree& tree, const LevelDemands& demands)
      : tree_(tree), demands_(demands), visits_left_(tree.node_count()) {
    for (int level = 0; level < OLAP_MAX_DIMENSIONS; ++level) {
      depth_ = demands[level].per_record || demands[level].allowed ? level + 1 : depth_;
    }
  }

  void visit(const TreeNode& node, int level) {
    require_intact(visits_left_-- > 0, "its nodes are not a tree");
    if (level >= depth_) {
      take({node.total, node.total + 1});
      return;
    }
    if (node.child_count == 0) {
      result_.unchecked_level = std::min(result_.unchecked_level, level);
      take({node.begin, node.end});
      return;
    }
    checkpoint();
    const LevelDemand& demand = demands_[level];
    const bool has_star = node.child_count > 1;
    const std::span all =
        tree_.nodes(node.first_child, uint64_t{node.child_count} + (has_star ? 1 : 0));
    const std::span children = all.first(node.child_count);
    if (demand.allowed) {
      visit_allowed(children, demand.allowed->ranges(), level + 1);
    } else {
      for (const TreeNode& child : demand.per_record ? children : all.last(1)) {
        visit(child, level + 1);
      }
    }
  }

  Traversal take_result() { return std::move(result_); }

 private:
  void visit_allowed(std::span<const TreeNode> children, std::span<const CodeRange> ranges,
                     int level) {
    auto child = children.begin();
    auto range = ranges.begin();
    while (child != children.end() && range != ranges.end()) {
      if (child->code < range->first) {
        child =
            std::ranges::lower_bound(child + 1, children.end(), range->first, {}, &TreeNode::code);
      } else if (child->code > range->last) {
        range = std::ranges::lower_bound(range, ranges.end(), child->code, {}, &CodeRange::last);
      } else {
        visit(*child++, level);
      }
    }
  }

  void take(RowRange records) {
    result_.record_count += records.size();
    require_intact(!records.empty() && records.end <= tree_.record_count() &&
                       result_.record_count <= tree_.record_count(),
                   "a node has records that the tree lacks");
    if (!result_.records.empty() && result_.records.back().end == records.begin) {
      result_.records.back().end = records.end;
    } else {
      result_.records.push_back(records);
    }
  }

  const StoredTree& tree_;
  const LevelDemands& demands_;
  size_t visits_left_;
  int depth_ = 0;  // nothing is demanded from this level on
  Traversal result_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Traversal traverse(const StoredTree& tree, const LevelDemands& demands) {
  Walker walker(tree, demands);
  walker.visit(tree.nodes(0, 1).front(), 0);
  return walker.take_result();
}

}  // namespace olap
