#include "engine/cube/dimensions.h"

#include <algorithm>

#include "engine/cube/limits.h"
#include "engine/cube/record_columns.h"
#include "engine/expr/expression.h"
#include "engine/expr/tuple_set.h"
#include "engine/segment/cancellable_loop.h"

namespace olap {
namespace {

// A record costs about twice what a row does to read, so a tree must at least halve them.
constexpr uint32_t kLeastRowsPerRecord = 2;
// Nobody asked for the dimensions that `auto` adds, so they must be cheaper still.
constexpr uint32_t kAutomaticRowsPerRecord = 8;
constexpr uint32_t kMostAutomaticValues = 10'000;

void decode_all(const Column& column, std::span<uint64_t> codes) {
  Arena arena;
  for (uint32_t first = 0; first < codes.size(); first += kPageRows) {
    checkpoint();
    const uint32_t count = std::min<uint32_t>(kPageRows, codes.size() - first);
    std::copy_n(read_codes<uint64_t>(column, {first, count}, arena), count, &codes[first]);
    arena.reset();
  }
}

// Its book need not tell: not every code of a linear one occurs.
size_t count_values(const Column& column, std::span<uint64_t> scratch) {
  if (column.book().kind != CodeBook::Kind::kLinear) {
    return column.book().max_code;
  }
  decode_all(column, scratch);
  // Most columns of many values show that in their first rows.
  const std::span first = scratch.first(std::min<size_t>(scratch.size(), kPageRows));
  const size_t among_first = Ranking(first, column.book().max_code).keys().size();
  return among_first > kMostAutomaticValues + 1
             ? among_first
             : Ranking(scratch, column.book().max_code).keys().size();
}

}  // namespace

BuiltDimension::BuiltDimension(const SegmentColumns& segment, const OlapDimension& definition,
                               std::span<uint64_t> codes)
    : book_(&segment.columns[definition.column]->book()),
      stored_{definition.fingerprint, segment.table->columns[definition.column].id, 0} {
  decode_all(*segment.columns[definition.column], codes);
  const Ranking ranking(codes, book_->max_code);
  const size_t nulls = ranking.keys().front() == kNullCode ? 1 : 0;
  const std::span distinct = ranking.keys().subspan(nulls);
  least_ = Buffer(distinct.size() * sizeof(uint64_t));
  const Buffer by_rank = Buffer::zeroed(ranking.keys().size() * sizeof(uint32_t));
  uint32_t* own_codes = by_rank.as<uint32_t>() + nulls;
  if (definition.expression != nullptr) {
    find_buckets(segment, definition, distinct, own_codes);
  } else {
    std::ranges::copy(distinct, least_.as<uint64_t>());
    for_each_index(distinct.size(), [&](size_t i) { own_codes[i] = ++max_code_; });
  }
  for_each_index(codes.size(),
                 [&](size_t row) { codes[row] = by_rank.as<uint32_t>()[ranking.ranks()[row]]; });
}

// The values come in order, so buckets are numbered in the order of their least values.
void BuiltDimension::find_buckets(const SegmentColumns& segment, const OlapDimension& definition,
                                  std::span<const uint64_t> distinct, uint32_t* codes) {
  const ExpressionPtr expression = compile(*definition.expression, segment.shapes);
  const bool has_words = book_->shape.form != Form::kBytes;
  greatest_ = Buffer(has_words ? distinct.size() * sizeof(int64_t) : 0);
  TupleSet buckets(1);
  Arena arena;
  for (size_t first = 0; first < distinct.size(); first += kBatchRows) {
    checkpoint();
    require_memory();
    arena.reset();
    const auto size = static_cast<uint32_t>(std::min<size_t>(kBatchRows, distinct.size() - first));
    const Vector values = book_->decode(distinct.subspan(first, size), book_->shape, arena);
    const Vector results =
        expression->evaluate(batch_of_one_column(segment.shapes, values, size, arena));
    auto* keys = arena.allocate<OlapValue>(size);
    to_values(results, expression->shape(), size, keys, 1);
    for (uint32_t i = 0, bucket = 0; i < size; ++i) {
      bucket = i > 0 && identical(keys[i], keys[i - 1]) ? bucket : buckets.insert(&keys[i]);
      if (bucket == max_code_) {
        least_.as<uint64_t>()[max_code_++] = distinct[first + i];
      }
      if (has_words) {
        greatest_.as<int64_t>()[bucket] = book_->word(distinct[first + i]);
      }
      codes[first + i] = bucket + 1;
    }
  }
  stored_.bound_count = has_words ? max_code_ : 0;
}

Part BuiltDimension::encode(uint32_t record_count, const CodeSource& codes) const {
  const auto* least = least_.as<uint64_t>();
  if (book_->shape.form == Form::kBytes) {
    const BytesBook book(book_->shape.type, book_->ordered, max_code_,
                         [&](size_t i) { return book_->bytes(least[i]); });
    return encode_column(book.get(), record_count, codes);
  }
  const Buffer words(max_code_ * sizeof(int64_t));
  for_each_index(max_code_, [&](size_t i) { words.as<int64_t>()[i] = book_->word(least[i]); });
  return encode_with_dictionary(book_->shape, {words.as<int64_t>(), max_code_}, record_count,
                                codes);
}

Combinations::Combinations(const SegmentColumns& segment, const OlapStarTree& tree) {
  const std::span dimensions(tree.dimensions, tree.dimension_count);
  if (tree.automatic) {
    choose(segment, dimensions);
    return;
  }
  for (auto dimension = dimensions.rbegin(); dimension != dimensions.rend(); ++dimension) {
    if (!prepend(segment, *dimension, UINT32_MAX, segment.row_count / kLeastRowsPerRecord)) {
      throw TreeSkipped(OLAP_STAR_TREE_TOO_FINE);
    }
  }
}

bool Combinations::prepend(const SegmentColumns& segment, const OlapDimension& definition,
                           uint32_t most_values, uint32_t most_suffixes) {
  const Buffer buffer(segment.row_count * sizeof(uint64_t));
  const std::span keys(buffer.as<uint64_t>(), segment.row_count);
  BuiltDimension dimension(segment, definition, keys);
  if (dimension.max_code() > std::min(most_values, most_suffixes)) {
    return false;
  }
  const uint64_t later = suffix_count(0);
  for_each_index(keys.size(), [&](size_t row) { keys[row] = keys[row] * later + of_row(row); });
  Ranking suffixes(keys, (dimension.max_code() + uint64_t{1}) * later - 1);
  if (suffixes.keys().size() > most_suffixes) {
    return false;
  }
  if (!levels_.empty()) {
    levels_.front().suffixes.free_ranks();
  }
  levels_.insert(levels_.begin(), {std::move(dimension), std::move(suffixes)});
  require_memory();
  return true;
}

// Takes expressions and then the columns of the fewest values first, so these are split last.
void Combinations::choose(const SegmentColumns& segment,
                          std::span<const OlapDimension> candidates) {
  std::vector<std::pair<size_t, const OlapDimension*>> by_values;
  Buffer scratch(segment.row_count * sizeof(uint64_t));
  for (const OlapDimension& candidate : candidates) {
    const Column& column = *segment.columns[candidate.column];
    const size_t values = candidate.expression != nullptr
                              ? 0
                              : count_values(column, {scratch.as<uint64_t>(), segment.row_count});
    // One more may be NULL.
    if (column.book().ordered && values <= kMostAutomaticValues + 1) {
      by_values.emplace_back(values, &candidate);
    }
  }
  scratch = {};
  std::ranges::sort(by_values);
  for (const auto& [values, candidate] : by_values) {
    if (levels_.size() < OLAP_MAX_DIMENSIONS) {
      prepend(segment, *candidate, kMostAutomaticValues,
              segment.row_count / kAutomaticRowsPerRecord);
    }
  }
}

}  // namespace olap
