#include "engine/decode/selection.h"

#include "engine/decode/field.h"

namespace olap {

const Selection& Selection::everything() {
  static const Selection kEverything = [] {
    Selection selection;
    selection.whole_ = true;
    return selection;
  }();
  return kEverything;
}

void Selection::add(std::span<const std::string> path, bool as_number) {
  if (path.size() > OLAP_MAX_MESSAGE_DEPTH) {
    return;
  }
  Selection* node = this;
  for (const std::string& name : path) {
    std::unique_ptr<Selection>& inner = node->inner_[fold_case(name)];
    if (!inner) {
      inner = std::make_unique<Selection>();
    }
    node = inner.get();
  }
  node->whole_ = true;
  node->as_number_ = node->as_number_ || as_number;
}

Selection::Pick Selection::pick(const Names& names) const {
  for (const std::string& name : names) {
    if (const auto found = inner_.find(fold_case(name)); found != inner_.end()) {
      const Selection& inner = *found->second;
      return {name, whole_ && !inner.inner_.empty() ? &everything() : &inner};
    }
  }
  return {names[0], whole_ ? &everything() : nullptr};
}

Selection::Picks::Picks(const Selection& selection, std::span<const Names> fields)
    : fields_(fields) {
  if (selection.whole_ && selection.inner_.empty()) {
    return;
  }
  std::vector<Pick>& plan = selection.plans_[fields.data()];
  while (plan.size() < fields.size()) {
    plan.push_back(selection.pick(fields[plan.size()]));
  }
  planned_ = plan.data();
}

}  // namespace olap
