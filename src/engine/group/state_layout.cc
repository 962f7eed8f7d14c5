#include "engine/group/state_layout.h"

#include <algorithm>
#include <optional>

namespace olap {
namespace {

template <typename Entry>
Entry& find_or_add(std::vector<Entry>& entries, const ExpressionPtr& expression) {
  const auto found = std::ranges::find(entries, expression, &Entry::expression);
  return found != entries.end() ? *found : entries.emplace_back(Entry{expression, {}});
}

}  // namespace

Present without_nulls(const States& groups, const Vector& values, Form form, Arena& arena) {
  if (values.nulls == nullptr) {
    return {groups, values};
  }
  auto* present = arena.allocate<uint8_t>(groups.size);
  std::transform(values.nulls, values.nulls + groups.size, present,
                 [](uint8_t is_null) { return is_null ^ 1; });
  const Positions positions = positions_of(present, groups.size, arena);
  return {groups.subset(positions, arena), gather({values.values}, form, positions, arena)};
}

Batch* rows_passing(const Expression& filter, Batch& batch) {
  const Positions positions = positions_of(filter.test(batch), batch.size(), batch.arena());
  if (positions.empty()) {
    return nullptr;
  }
  return positions.size() == batch.size() ? &batch : &batch.subset(positions);
}

Slot StateLayout::add(AccumulatorPtr accumulator) {
  const Slot slot{accumulator.get(), words_};
  words_ += accumulator->words();
  for (uint32_t word = slot.word; accumulator->holds_blobs() && word < words_; ++word) {
    blob_words_.push_back(word);
  }
  accumulators_.push_back(std::move(accumulator));
  return slot;
}

void StateLayout::merge(const States& into, const States& from) const {
  uint32_t word = 0;
  for (const AccumulatorPtr& accumulator : accumulators_) {
    accumulator->merge(into.from_word(word), from.from_word(word));
    word += accumulator->words();
  }
}

void Feed::connect(const ExpressionPtr& filter, const ExpressionPtr& argument, Slot slot) {
  find_or_add(find_or_add(filters_, filter).arguments, argument).slots.push_back(slot);
}

void Feed::connect(const ExpressionPtr& filter, Update update) {
  find_or_add(filters_, filter).updates.push_back(std::move(update));
}

// Only a count has no argument.
int Feed::row_count_word() const {
  for (const Filter& filter : filters_) {
    for (const Argument& argument : filter.arguments) {
      if (filter.expression == nullptr && argument.expression == nullptr) {
        return static_cast<int>(argument.slots.front().word);
      }
    }
  }
  return -1;
}

void Feed::update(const States& groups, Batch& batch) const {
  for (const Filter& filter : filters_) {
    States passing = groups;
    Batch* rows = &batch;
    if (filter.expression != nullptr) {
      const Positions positions =
          positions_of(filter.expression->test(batch), batch.size(), batch.arena());
      if (positions.empty()) {
        continue;
      }
      if (positions.size() < batch.size()) {
        passing = groups.subset(positions, batch.arena());
        rows = &batch.subset(positions);
      }
    }
    for (const Argument& argument : filter.arguments) {
      add_argument(argument, passing, *rows);
    }
    for (const Update& update : filter.updates) {
      update(passing, *rows);
    }
  }
}

void Feed::add_argument(const Argument& argument, const States& groups, Batch& batch) {
  const bool single_group = groups.offsets == single_group_offsets();
  const std::optional<int> column =
      single_group && argument.expression ? argument.expression->as_input() : std::nullopt;
  std::optional<Present> present;
  for (const Slot& slot : argument.slots) {
    if (column && slot.accumulator->add_column(groups.from_word(slot.word), batch, *column)) {
      continue;
    }
    if (!present) {
      const Expression* expression = argument.expression.get();
      present = expression == nullptr ? Present{groups, {}}
                                      : without_nulls(groups, expression->evaluate(batch),
                                                      expression->shape().form, batch.arena());
    }
    slot.accumulator->add(present->groups.from_word(slot.word), present->values, batch.arena());
  }
}

}  // namespace olap
