// The parts of a binary message that columns read. The rest is skipped, and cannot reject it.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace olap {

class Selection {
 public:
  // A field's name, then the former names that also stand for it.
  using Names = std::vector<std::string>;

  struct Pick {
    std::string_view key;
    const Selection* inner;  // nullptr to skip the field
  };

  static const Selection& everything();

  // Names match whatever the case of their ASCII letters.
  void add(std::span<const std::string> path, bool as_number);

  // A time or an enum here is wanted as the number that the message has.
  [[nodiscard]] bool as_number() const { return as_number_; }
  // For the elements of an array or map here.
  [[nodiscard]] const Selection& elements() const { return inner_.empty() ? *this : everything(); }

  // What to do with each field of a record here. The names must outlive the selection.
  class Picks {
   public:
    Picks(const Selection& selection, std::span<const Names> fields);
    Pick operator[](size_t field) const {
      return planned_ != nullptr ? planned_[field] : Pick{fields_[field][0], &everything()};
    }

   private:
    std::span<const Names> fields_;
    const Pick* planned_ = nullptr;
  };

 private:
  [[nodiscard]] Pick pick(const Names& names) const;

  bool whole_ = false;
  bool as_number_ = false;
  std::map<std::string, std::unique_ptr<Selection>> inner_;
  mutable std::unordered_map<const Names*, std::vector<Pick>> plans_;
};

}  // namespace olap
