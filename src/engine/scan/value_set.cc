#include "engine/scan/value_set.h"

#include <algorithm>

#include "engine/index/bloom.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// With more probes than this, nearly every zone of a bloom filter gives a hit.
constexpr size_t kMaxHashes = 4096;

// Lies above the key of every decimal word.
constexpr Int128 kHugeKey = Int128{1'000'000'000'000'000'000} * 1'000'000'000'000'000'000 * 10;

// The values that equal a constant are those from `at` up to `after`, which may be the same.
struct Place {
  OrderKey at;
  OrderKey after;
};

Place place_between(Int128 at, Int128 after) {
  return {{{}, at}, {{}, after}};
}

Int128 key_factor(int scale) {
  return power_of_ten(OLAP_MAX_DECIMAL_SCALE - scale);
}

Place place_of_float(int64_t word) {
  return canonical_word(Form::kFloat, word) == 0 ? place_between(kNegativeZeroWord, 1)
                                                 : place_between(word, Int128{word} + 1);
}

Place place_of_numeric_text(std::string_view text) {
  constexpr size_t kMaxWholeDigits = 19;
  constexpr size_t kScale = OLAP_MAX_DECIMAL_SCALE;
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if (whole.size() > kMaxWholeDigits || whole == "NaN" || whole == "Infinity") {
    return negative ? place_between(-kHugeKey, -kHugeKey) : place_between(kHugeKey, kHugeKey);
  }
  Int128 magnitude = 0;
  for (const char digit : whole) {
    magnitude = (magnitude * 10) + (digit - '0');
  }
  for (size_t i = 0; i < kScale; ++i) {
    magnitude = (magnitude * 10) + (i < fraction.size() ? fraction[i] - '0' : 0);
  }
  const Int128 key = negative ? -magnitude : magnitude;
  if (fraction.find_first_not_of('0', kScale) == std::string_view::npos) {
    return place_between(key, key + 1);
  }
  const Int128 next = negative ? key : key + 1;
  return place_between(next, next);
}

Place place_of(OlapType type, const OlapValue& constant) {
  if (constant.kind == OLAP_VALUE_FLOAT) {
    return place_of_float(float_to_word(constant.real));
  }
  if (constant.kind == OLAP_VALUE_BYTES) {
    const std::string_view bytes = bytes_of(constant);
    return type == OLAP_NUMERIC ? place_of_numeric_text(bytes) : Place{{bytes, 0}, {bytes, 1}};
  }
  const Int128 key = constant.integer * (type == OLAP_NUMERIC ? key_factor(constant.scale) : 1);
  return place_between(key, key + 1);
}

bool is_decimal(const Shape& shape) {
  return shape.form == Form::kDecimal || shape.form == Form::kMixedDecimal;
}

// The first word whose value is not below the key. It may lie outside an int64.
Int128 first_word_from(const Shape& shape, const OrderKey& key) {
  if (!is_decimal(shape)) {
    return key.number;
  }
  constexpr Int128 kBeyondWords = Int128{1} << 64;
  const Int128 factor = key_factor(shape.scale);
  const Int128 quotient = key.number / factor;
  const Int128 scaled =
      std::clamp(quotient + (quotient * factor < key.number ? 1 : 0), -kBeyondWords, kBeyondWords);
  return shape.form == Form::kMixedDecimal ? scaled * (kDisplayScaleMask + 1) : scaled;
}

// The last code whose value is below the key, or 0.
uint64_t last_code_before(const CodeBook& book, const OrderKey& key) {
  if (book.shape.form == Form::kBytes) {
    const uint64_t code = book.lower_bound(key.bytes);
    const bool skip = key.number > 0 && code <= book.max_code && book.bytes(code) == key.bytes;
    return skip ? code : code - 1;
  }
  const Int128 word = std::max<Int128>(first_word_from(book.shape, key), WordRange{}.min);
  return word > WordRange{}.max ? book.max_code : book.lower_bound(static_cast<int64_t>(word)) - 1;
}

}  // namespace

Int128 order_number(const Shape& shape, int64_t word) {
  if (!is_decimal(shape)) {
    return word;
  }
  const int shift = scale_shift(shape);
  return (word >> shift) * key_factor(shape.scale);
}

ValueSet ValueSet::only_null() {
  ValueSet set;
  set.has_null_ = true;
  return set;
}

ValueSet ValueSet::comparison(OlapType type, OlapComparison comparison, const OlapValue& constant) {
  const Place place = place_of(type, constant);
  ValueSet set;
  set.rounded_ = type == OLAP_NUMERIC;
  set.from_lowest_ =
      comparison == OLAP_NOT_EQUAL || comparison == OLAP_LESS || comparison == OLAP_LESS_EQUAL;
  if (comparison == OLAP_LESS || comparison == OLAP_GREATER_EQUAL) {
    set.cuts_ = {place.at};
  } else if (comparison == OLAP_LESS_EQUAL || comparison == OLAP_GREATER) {
    set.cuts_ = {place.after};
  } else if (place.at != place.after) {
    set.cuts_ = {place.at, place.after};
  }
  return set;
}

ValueSet ValueSet::list(OlapType type, std::span<const OlapValue> constants) {
  std::vector<Step> steps;
  steps.reserve(2 * constants.size());
  for (const OlapValue& constant : constants) {
    if (constant.kind != OLAP_VALUE_NULL) {
      const Place place = place_of(type, constant);
      steps.push_back({place.at, 1});
      steps.push_back({place.after, -1});
    }
  }
  ValueSet set = from_steps(steps, 0, 1);
  set.rounded_ = type == OLAP_NUMERIC;
  return set;
}

ValueSet ValueSet::from_word(const Shape& shape, int64_t word, bool upwards, bool with_null) {
  const Int128 key = order_number(shape, word);
  const Place place =
      shape.form == Form::kFloat ? place_of_float(word) : place_between(key, key + 1);
  ValueSet set;
  set.cuts_ = {upwards ? place.at : place.after};
  set.from_lowest_ = !upwards;
  set.has_null_ = with_null;
  set.rounded_ = shape.type == OLAP_NUMERIC;
  return set;
}

ValueSet ValueSet::shared_by(std::span<const ValueSet> sets, int needed) {
  std::vector<Step> steps;
  int level = 0;
  for (const ValueSet& set : sets) {
    level += set.from_lowest_ ? 1 : 0;
    for (size_t i = 0; i < set.cuts_.size(); ++i) {
      steps.push_back({set.cuts_[i], set.has_values_after(i + 1) ? 1 : -1});
    }
  }
  ValueSet shared = from_steps(steps, level, needed);
  shared.has_null_ = std::ranges::count(sets, true, &ValueSet::has_null_) >= needed;
  shared.rounded_ = std::ranges::any_of(sets, &ValueSet::rounded_);
  return shared;
}

ValueSet ValueSet::from_steps(std::vector<Step>& steps, int level, int needed) {
  // A list of a million constants takes most of a second to sort.
  uint16_t comparisons = 0;
  std::ranges::sort(steps, [&comparisons](const Step& left, const Step& right) {
    if (++comparisons == 0) {
      checkpoint();
    }
    return left.key < right.key;
  });
  ValueSet set;
  set.from_lowest_ = level >= needed;
  for (size_t i = 0; i < steps.size(); ++i) {
    level += steps[i].change;
    const bool last_at_key = i + 1 == steps.size() || steps[i + 1].key != steps[i].key;
    if (last_at_key && (level >= needed) != set.has_values_after(set.cuts_.size())) {
      set.cuts_.push_back(steps[i].key);
    }
  }
  return set;
}

void ValueSet::invert() {
  from_lowest_ = !from_lowest_;
  has_null_ = false;
}

bool ValueSet::blind_to(const Shape& shape) const {
  return rounded_ && shape.form == Form::kBytes;
}

// The cuts that may have a value of the shape on either side.
std::span<const OrderKey> ValueSet::cuts_within(const Shape& shape) const {
  if (shape.form == Form::kBytes) {
    return cuts_;
  }
  const auto first =
      std::ranges::upper_bound(cuts_, order_number(shape, shape.range.min), {}, &OrderKey::number);
  return {first, std::ranges::upper_bound(first, cuts_.end(), order_number(shape, shape.range.max),
                                          {}, &OrderKey::number)};
}

std::span<const OrderKey> ValueSet::cuts_within(const ColumnSummary& column) const {
  if (column.shape.form != Form::kBytes) {
    return cuts_within(column.shape);
  }
  const auto first = std::ranges::upper_bound(cuts_, OrderKey{column.min_bytes});
  const auto reached = [&column](const OrderKey& cut) {
    return cut <= OrderKey{column.max_bytes} ||
           (column.max_is_prefix && cut.bytes.starts_with(column.max_bytes));
  };
  return {first, std::partition_point(first, cuts_.end(), reached)};
}

bool ValueSet::has_values_before(std::span<const OrderKey> cuts) const {
  return has_values_after(cuts.data() - cuts_.data());
}

Verdict ValueSet::judge(const ColumnSummary& column, uint32_t row_count) const {
  const Verdict nulls = has_null_ ? Verdict::kAll : Verdict::kNone;
  if (column.null_count >= row_count) {
    return nulls;
  }
  const std::span<const OrderKey> cuts = cuts_within(column);
  if (!cuts.empty() || blind_to(column.shape)) {
    return Verdict::kSome;
  }
  const Verdict values = has_values_before(cuts) ? Verdict::kAll : Verdict::kNone;
  return column.null_count == 0 ? values : either(values, nulls);
}

std::optional<CodeSet> ValueSet::to_codes(const CodeBook& book) const {
  const Shape& shape = book.shape;
  if (blind_to(shape) || (!book.ordered && !cuts_.empty())) {
    return std::nullopt;
  }
  const std::span<const OrderKey> cuts = cuts_within(shape);
  CodeSet codes;
  if (has_null_ && shape.nullable) {
    codes.add({kNullCode, kNullCode});
  }
  bool inside = has_values_before(cuts);
  uint64_t done = kNullCode;
  for (size_t i = 0; i <= cuts.size(); ++i, inside = !inside) {
    checkpoint();
    const uint64_t last = i < cuts.size() ? last_code_before(book, cuts[i]) : book.max_code;
    if (inside && last > done) {
      codes.add({done + 1, last});
    }
    done = std::max(done, last);
  }
  return codes;
}

std::optional<std::vector<OlapValue>> ValueSet::members(OlapType type) const {
  constexpr Int128 kMaxRun = 64;
  if (from_lowest_ || cuts_.size() % 2 == 1) {
    return std::nullopt;
  }
  std::vector<OlapValue> values(has_null_ ? 1 : 0);
  const Shape shape = widest_shape(type);
  for (size_t i = 0; i < cuts_.size(); i += 2) {
    const OrderKey& at = cuts_[i];
    const OrderKey& after = cuts_[i + 1];
    if (at.bytes != after.bytes || after.number - at.number > kMaxRun) {
      return std::nullopt;
    }
    for (Int128 number = at.number; number < after.number; ++number) {
      values.push_back(shape.form == Form::kBytes
                           ? bytes_value(at.bytes)
                           : word_value(shape, static_cast<int64_t>(number)));
    }
  }
  return values;
}

std::optional<std::vector<uint64_t>> ValueSet::to_hashes(const ColumnSummary& column) const {
  const Shape& shape = column.shape;
  if ((has_null_ && column.null_count > 0) || blind_to(shape) || from_lowest_ ||
      cuts_.size() % 2 == 1) {
    return std::nullopt;
  }
  const std::span<const OrderKey> cuts = cuts_within(column);
  const auto first = static_cast<size_t>(cuts.data() - cuts_.data());
  std::vector<uint64_t> hashes;
  for (size_t i = first - (first % 2); i < first + cuts.size(); i += 2) {
    const OrderKey& at = cuts_[i];
    const OrderKey& after = cuts_[i + 1];
    if (shape.form == Form::kBytes) {
      if (at.bytes != after.bytes || hashes.size() >= kMaxHashes) {
        return std::nullopt;
      }
      hashes.push_back(bloom_hash(at.bytes));
      continue;
    }
    const Int128 begin = std::max<Int128>(first_word_from(shape, at), shape.range.min);
    const Int128 end = std::min(first_word_from(shape, after), Int128{shape.range.max} + 1);
    if (end - begin > static_cast<Int128>(kMaxHashes - hashes.size())) {
      return std::nullopt;
    }
    for (Int128 word = begin; word < end; ++word) {
      hashes.push_back(bloom_hash(static_cast<int64_t>(word)));
    }
  }
  return hashes;
}

}  // namespace olap
