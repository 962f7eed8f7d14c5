#include "engine/join/probe.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "engine/expr/rows.h"
#include "engine/scan/segment_work.h"
#include "engine/values/long_values.h"
#include "engine/values/vector_kernels.h"

namespace olap {
namespace {

// An input batch becomes at most this many in its own arena. More get one that is reset for each.
constexpr uint32_t kMostSubsets = 16;

constexpr uint32_t kFalseRow = 1;
constexpr uint32_t kTrueRow = 2;

constexpr auto kEveryRow = [] {
  std::array<uint16_t, kBatchRows> positions{};
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}();

std::shared_ptr<SideColumn> make_truths(const Shape& shape) {
  const std::array values{word_value(shape, 0), word_value(shape, 1)};
  SideRows rows(1, 0);
  rows.append(values.data(), values.size());
  return std::make_shared<SideColumn>(shape, rows, 0);
}

bool pairs_once(const JoinSetup& setup, const SideTable& table) {
  const JoinYield& yields = setup.yields;
  const bool any_will_do =
      setup.conditions.empty() && !yields.tracks_side() && (yields.input_once || !yields.pairs);
  return setup.batch_rows == kBatchRows && (table.most_repeats() == 1 || any_will_do);
}

bool repeats_in_place(const JoinSetup& setup, const SideTable& table) {
  return setup.batch_rows == kBatchRows && table.most_repeats() <= kMostSubsets;
}

}  // namespace

JoinSetup::JoinSetup(const OlapJoin& plan, std::span<const Shape> all_inputs, const Side& side)
    : kind(plan.kind),
      yields(plan.kind),
      side(side),
      input_shapes(all_inputs.begin(), all_inputs.begin() + plan.input_columns),
      shapes(input_shapes) {
  for (Shape& shape : shapes) {
    shape.nullable |= yields.unmatched_side;
  }
  const std::span<const Shape> columns = side.shapes().subspan(plan.keys.count);
  shapes.insert(shapes.end(), columns.begin(), columns.end());
  if (kind == OLAP_JOIN_MARK) {
    truths.push_back(make_truths(shapes.emplace_back(widest_shape(OLAP_BOOL))));
  }
  for (const OlapExpr* key : std::span(plan.keys.items, plan.keys.count)) {
    keys.push_back(compile(*key, input_shapes));
  }
  for (const OlapExpr* condition : std::span(plan.conditions.items, plan.conditions.count)) {
    conditions.push_back(compile(*condition, shapes));
  }
  const bool repeats_input = side.table() == nullptr || side.table()->most_repeats() > 1;
  batch_rows = std::clamp<size_t>(
      kMostBatchBytes / (long_bytes(repeats_input ? std::span(shapes) : columns) + 1), 1,
      kBatchRows);
}

SideMatches::SideMatches(const JoinSetup& setup, const SideTable& table)
    : setup_(setup),
      table_(table),
      flags_(Buffer::zeroed(setup.yields.tracks_side() ? size_t{table.size()} + 1 : 1)),
      origin_{new_origin_id(), table.size()} {}

Batch* SideMatches::next() {
  checkpoint();
  if (!setup_.yields.unmatched_side) {
    return nullptr;
  }
  arena_.reset();
  auto* rows = arena_.allocate<uint32_t>(setup_.batch_rows);
  size_t count = 0;
  for (; next_row_ <= table_.size() && count < setup_.batch_rows; ++next_row_) {
    rows[count] = next_row_;
    count += has(next_row_) ? 0 : 1;
  }
  return count == 0 ? nullptr
                    : &arena_.create<JoinedBatch>(setup_.shapes, nullptr, table_.columns(),
                                                  std::span(rows, count), arena_, origin_);
}

Probe::Probe(const JoinSetup& setup, const SideTable& table, SideMatches& matches)
    : setup_(setup),
      table_(table),
      matches_(matches),
      finder_(table.index(), setup.keys),
      pairs_once_(pairs_once(setup, table)) {}

bool Probe::keeps_base(const JoinSetup& setup, const SideTable& table) {
  return !setup.yields.pairs || pairs_once(setup, table) || repeats_in_place(setup, table);
}

JoinedBatch& Probe::join(Batch& input, const uint32_t* side_rows) const {
  return input.arena().create<JoinedBatch>(
      setup_.shapes, &input, setup_.kind == OLAP_JOIN_MARK ? setup_.truths : table_.columns(),
      std::span(side_rows, input.size()), input.arena(),
      input.origin().id != 0 ? input.origin() : table_.origin());
}

void Probe::start(Batch& input, uint8_t* matched, bool is_last) {
  const uint32_t* keys = finder_.find(input);
  input_ = &input;
  next_candidate_ = next_repeat_ = 0;
  keys_ = {};
  owes_input_ = false;
  if (setup_.kind == OLAP_JOIN_LEFT && pairs_once_ && setup_.conditions.empty() &&
      matched == nullptr) {
    ready_ = &join(input, keys);
    return;
  }
  owes_input_ = is_last && setup_.yields.unmatched_input;
  if (owes_input_ && !setup_.yields.pairs && setup_.conditions.empty() && matched == nullptr) {
    auto* absent = Rows(input).allocate<uint8_t>();
    flag_null_codes(keys, input.size(), absent);
    matched_ = Rows(input).invert(absent);
    return;
  }
  const bool needs_flags = owes_input_ || (setup_.yields.input_once && !pairs_once_);
  matched_ = matched == nullptr && needs_flags ? Rows(input).flags(false) : matched;
  find_candidates(keys);
}

void Probe::find_candidates(const uint32_t* keys) {
  const Rows rows(*input_);
  auto* absent = rows.allocate<uint8_t>();
  if (!flag_null_codes(keys, rows.size(), absent)) {
    candidates_ = input_;
    positions_ = Positions(kEveryRow).first(rows.size());
    keys_ = {keys, rows.size()};
    return;
  }
  positions_ = rows.positions(rows.invert(absent));
  keys_ = pick(keys, positions_, rows.arena());
  candidates_ = positions_.empty() ? nullptr : &input_->subset(positions_);
}

Probe::Pairs Probe::pair_once() {
  next_candidate_ = keys_.size();
  const uint32_t* side_rows = keys_.data();
  if (table_.most_repeats() > 1) {
    side_rows = Rows(*candidates_).generate<uint32_t>([this](uint32_t candidate) {
      return table_.rows_of(keys_[candidate]).front();
    });
  }
  return {&join(*candidates_, side_rows), positions_};
}

// True if no more pairs of the next candidate can change the result.
bool Probe::is_settled(std::span<const uint32_t> side_rows) const {
  const JoinYield& yields = setup_.yields;
  if (yields.pairs && !yields.input_once && !yields.side_once) {
    return false;
  }
  if (yields.tracks_input()) {
    return matched_[positions_[next_candidate_]] != 0;
  }
  // Whoever matched a key's first row goes on to the others.
  return setup_.conditions.empty() && next_repeat_ == 0 && matches_.has(side_rows.front());
}

Probe::Pairs Probe::pair_some() {
  const bool in_place = repeats_in_place(setup_, table_);
  arena_.reset();
  Arena& arena = in_place ? input_->arena() : arena_;
  auto* candidates = arena.allocate<uint16_t>(setup_.batch_rows);
  auto* side_rows = arena.allocate<uint32_t>(setup_.batch_rows);
  size_t count = 0;
  while (next_candidate_ < keys_.size() && count < setup_.batch_rows) {
    const std::span<const uint32_t> rows = table_.rows_of(keys_[next_candidate_]);
    for (next_repeat_ = is_settled(rows) ? rows.size() : next_repeat_;
         next_repeat_ < rows.size() && count < setup_.batch_rows; ++next_repeat_) {
      candidates[count] = next_candidate_;
      side_rows[count++] = rows[next_repeat_];
    }
    if (next_repeat_ == rows.size()) {
      next_repeat_ = 0;
      ++next_candidate_;
    }
  }
  if (count == 0) {
    return {};
  }
  const Positions repeated(candidates, count);
  Batch& input =
      in_place ? candidates_->subset(repeated) : gather_rows(*candidates_, repeated, arena);
  return {&join(input, side_rows), pick(positions_.data(), repeated, arena)};
}

void Probe::Pairs::keep(const uint8_t* flags) {
  const Rows rows(*batch);
  const Positions kept = rows.positions(flags);
  if (kept.size() < rows.size()) {
    batch = kept.empty() ? nullptr : &batch->subset(kept);
    positions = pick(positions.data(), kept, rows.arena());
  }
}

// A semi join keeps only the pairs that are a row's first match.
void Probe::note_matches(Pairs& pairs) {
  const Rows rows(*pairs.batch);
  const uint8_t* is_first = nullptr;
  if (setup_.yields.tracks_side()) {
    is_first = rows.generate<uint8_t>([this, side_rows = pairs.batch->side_rows()](uint32_t pair) {
      return matches_.add(side_rows[pair]);
    });
  }
  if (matched_ != nullptr) {
    is_first = rows.generate<uint8_t>([matched = matched_, at = pairs.positions](uint32_t pair) {
      return 1 - std::exchange(matched[at[pair]], 1);
    });
  }
  if (is_first != nullptr && (setup_.yields.input_once || setup_.yields.side_once)) {
    pairs.keep(is_first);
  }
}

// nullptr if these pairs yield nothing.
Batch* Probe::next_pairs() {
  Pairs pairs = pairs_once_ ? pair_once() : pair_some();
  for (const ExpressionPtr& condition : setup_.conditions) {
    if (pairs.batch != nullptr) {
      pairs.keep(condition->test(*pairs.batch));
    }
  }
  if (pairs.batch != nullptr) {
    note_matches(pairs);
  }
  return setup_.yields.pairs ? pairs.batch : nullptr;
}

// A key without a match may still equal a NULL, unless the side is empty.
const uint32_t* Probe::truth_rows() {
  const Side& side = setup_.side;
  const uint32_t unmatched = side.shapes()[0].nullable ? 0 : kFalseRow;
  const Vector keys = side.row_count() > 0 && setup_.keys[0]->shape().nullable
                          ? setup_.keys[0]->evaluate(*input_)
                          : Vector{};
  const Rows rows(*input_);
  auto* truths = rows.generate<uint32_t>([matched = matched_, unmatched](uint32_t row) {
    return unmatched + (matched[row] * (kTrueRow - unmatched));
  });
  for (uint32_t row = 0; keys.nulls != nullptr && row < rows.size(); ++row) {
    truths[row] &= keys.nulls[row] - 1U;
  }
  return truths;
}

Batch* Probe::unmatched_input() {
  if (setup_.kind == OLAP_JOIN_MARK) {
    return &join(*input_, truth_rows());
  }
  const Rows rows(*input_);
  const Positions kept = rows.positions(rows.invert(matched_));
  if (kept.empty()) {
    return nullptr;
  }
  Batch& input = kept.size() == rows.size() ? *input_ : input_->subset(kept);
  return &join(input, Rows(input).generate<uint32_t>([](uint32_t) { return 0; }));
}

Batch* Probe::next() {
  if (ready_ != nullptr) {
    return std::exchange(ready_, nullptr);
  }
  while (next_candidate_ < keys_.size()) {
    checkpoint();
    if (Batch* pairs = next_pairs()) {
      return pairs;
    }
  }
  return std::exchange(owes_input_, false) ? unmatched_input() : nullptr;
}

}  // namespace olap
