#include "engine/cube/record_feed.h"

#include <algorithm>
#include <array>

#include "engine/group/blob.h"
#include "engine/group/word_accumulators.h"
#include "engine/numeric/numeric_text.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

bool has_exact_words(const Shape& shape) {
  return shape.form != Form::kFloat && shape.form != Form::kBytes;
}

ColumnPtr find_counts(const StoredTree& tree, int column) {
  return tree.summary().column(column).shape.nullable ? tree.measure(StoredKind::kCount, column)
                                                      : tree.measure(StoredKind::kRows, -1);
}

TargetSource find_sum(const Target& target, const StoredTree& tree) {
  TargetSource source;
  source.values = tree.measure(StoredKind::kSum, target.column);
  source.shape = tree.summary().column(target.column).shape;
  if (source.values == nullptr || !has_exact_words(source.shape)) {
    return source;
  }
  source.high_words = tree.measure(StoredKind::kSumHigh, target.column);
  if (source.shape.form == Form::kMixedDecimal) {
    source.scales = tree.measure(StoredKind::kDisplayScale, target.column);
    require_intact(source.scales != nullptr, "a sum has no scale");
  }
  if (target.measure == Measure::kDisplayScale || target.argument->shape().form == Form::kBytes) {
    source.counts = find_counts(tree, target.column);
    require_intact(source.counts != nullptr, "a sum has no count");
  }
  return source;
}

TargetSource find_stored(const Target& target, const StoredTree& tree) {
  TargetSource source;
  const auto find = [&](StoredKind kind) { source.values = tree.measure(kind, target.column); };
  switch (target.measure) {
    case Measure::kCount:
      source.values = find_counts(tree, target.column);
      break;
    case Measure::kSum:
    case Measure::kDisplayScale:
      return find_sum(target, tree);
    case Measure::kLeast:
    case Measure::kGreatest:
      if (target.in_byte_order) {
        find(target.measure == Measure::kLeast ? StoredKind::kLeast : StoredKind::kGreatest);
      }
      break;
    case Measure::kDistinctSketch:
      find(StoredKind::kDistinctSketch);
      break;
    case Measure::kQuantileSketch:
      find(StoredKind::kQuantileSketch);
      break;
    default:
      break;
  }
  return source;
}

bool follows_from_dimensions(const Target& target) {
  switch (target.measure) {
    case Measure::kSum:
      return has_exact_words(target.argument->shape());
    case Measure::kCount:
    case Measure::kDisplayScale:
    case Measure::kLeast:
    case Measure::kGreatest:
    case Measure::kDistinctSketch:
      return true;
    default:
      return false;
  }
}

void add_values(const Target& target, const States& groups, const Vector& values, Arena& arena) {
  const Present present = without_nulls(groups, values, target.argument->shape().form, arena);
  target.slot.accumulator->add(present.groups, present.values, arena);
}

template <typename SumOf>
void add_exact_sums(const Target& target, const States groups, const SumOf sum_of) {
  if (target.slot.accumulator->words() == 1) {
    for (uint32_t row = 0; row < groups.size; ++row) {
      *groups[row] += static_cast<int64_t>(sum_of(row));
    }
    return;
  }
  for (uint32_t row = 0; row < groups.size; ++row) {
    add_wide(groups[row], sum_of(row));
  }
}

void add_from_dimensions(const Target& target, const States& groups, RecordBatch& batch,
                         Batch& joined) {
  const Vector values = target.argument != nullptr ? target.argument->evaluate(joined) : Vector{};
  const int64_t* weights = batch.weights();
  if (target.measure == Measure::kCount) {
    add_exact_sums(target, groups,
                   [=](uint32_t row) { return values.is_null(row) ? 0 : weights[row]; });
  } else if (target.measure == Measure::kSum) {
    add_exact_sums(
        target, groups, [=, shift = scale_shift(target.argument->shape())](uint32_t row) {
          return values.is_null(row) ? 0 : Int128{values.words()[row] >> shift} * weights[row];
        });
  } else {
    add_values(target, groups, values, batch.arena());
  }
}

void add_counts(const Target& target, const Column& stored, const States& groups,
                RecordBatch& batch) {
  const int64_t* counts = batch.read(stored).words();
  add_exact_sums(target, groups, [=, weights = batch.weights()](uint32_t row) {
    require_intact(counts[row] >= 0 && counts[row] <= weights[row], "a count is too large");
    return counts[row];
  });
}

// 0 for a record without values.
const int64_t* display_scales(const TargetSource& source, RecordBatch& batch) {
  const int64_t* counts = batch.read(*source.counts).words();
  const int64_t* stored = source.scales != nullptr ? batch.read(*source.scales).words() : nullptr;
  auto* scales = batch.arena().allocate<int64_t>(batch.size());
  for (uint32_t row = 0; row < batch.size(); ++row) {
    const int64_t most = counts[row] > 0 ? source.shape.scale : 0;
    scales[row] = stored != nullptr ? std::clamp<int64_t>(stored[row], 0, most) : most;
  }
  return scales;
}

// Gives each record's sum, in units of the segment's scale. Later operators trust a sum's shape.
auto read_exact_sums(const TargetSource& source, RecordBatch& batch) {
  const int shift = scale_shift(source.shape);
  const WordRange words = source.shape.range.empty() ? WordRange{0, 0} : source.shape.range;
  return [low = batch.read(*source.values).words(),
          high = source.high_words != nullptr ? batch.read(*source.high_words).words() : nullptr,
          weights = batch.weights(), least = std::min<int64_t>(words.min >> shift, 0),
          greatest = std::max<int64_t>(words.max >> shift, 0)](uint32_t row) {
    const Int128 sum = low[row] + (high != nullptr ? Int128{high[row]} << 64 : 0);
    if (sum < Int128{least} * weights[row] || sum > Int128{greatest} * weights[row]) {
      throw Damage("a sum is too large");
    }
    return sum;
  };
}

// For a query in which another segment has numerics that fit no word.
Vector print_sums(const TargetSource& source, RecordBatch& batch) {
  const auto sum_of = read_exact_sums(source, batch);
  const int64_t* counts = batch.read(*source.counts).words();
  const int64_t* scales = display_scales(source, batch);
  auto* texts = batch.arena().allocate<std::string_view>(batch.size());
  auto* nulls = batch.arena().allocate<uint8_t>(batch.size());
  for (uint32_t row = 0; row < batch.size(); ++row) {
    const auto scale = static_cast<int>(scales[row]);
    const Int128 unscaled = sum_of(row) / power_of_ten(source.shape.scale - scale);
    std::array<char, kMaxScaledText> text{};
    texts[row] =
        batch.arena().copy({text.data(), write_numeric_text(unscaled, scale, text.data())});
    nulls[row] = counts[row] > 0 ? 0 : 1;
  }
  return {texts, nulls};
}

void add_sums(const Target& target, const TargetSource& source, const States& groups,
              RecordBatch& batch) {
  const Shape& shape = target.argument->shape();
  if (!has_exact_words(source.shape)) {
    add_values(target, groups, batch.read(*source.values), batch.arena());
  } else if (shape.form == Form::kBytes) {
    add_values(target, groups, print_sums(source, batch), batch.arena());
  } else {
    const int64_t factor = power_of_ten(std::max(shape.scale - source.shape.scale, 0));
    add_exact_sums(target, groups, [factor, sum_of = read_exact_sums(source, batch)](uint32_t row) {
      return sum_of(row) * factor;
    });
  }
}

void merge_sketches(const Target& target, const Vector& sketches, const States& groups) {
  Arena blobs;
  int64_t sketch = 0;
  for (uint32_t row = 0; row < groups.size; ++row) {
    checkpoint();
    if (!sketches.is_null(row)) {
      write_blob(sketch, 0, sketches.bytes()[row], blobs);
      target.slot.accumulator->merge({groups.base, groups.offsets + row, 1, groups.blobs},
                                     {&sketch, single_group_offsets(), 1, &blobs});
    }
  }
}

}  // namespace

std::optional<TargetSource> find_source(const Target& target, const StoredTree& tree) {
  if (target.column >= 0) {
    if (TargetSource stored = find_stored(target, tree); stored.values != nullptr) {
      return stored;
    }
    // A bucket's value tells only whether its rows are NULL.
    const int level = tree.level_of(target.column);
    if (level < 0 || (tree.fingerprint(level) != 0 && target.measure != Measure::kCount)) {
      return std::nullopt;
    }
  }
  return follows_from_dimensions(target) ? std::optional(TargetSource{}) : std::nullopt;
}

const int64_t* RecordBatch::weights() {
  if (weights_ == nullptr) {
    weights_ = read(*columns_.weights).words();
  }
  return weights_;
}

void add_records(const Target& target, const TargetSource& source, const States& groups,
                 RecordBatch& batch, Batch& joined) {
  const States own = groups.from_word(target.slot.word);
  if (source.values == nullptr) {
    add_from_dimensions(target, own, batch, joined);
    return;
  }
  switch (target.measure) {
    case Measure::kCount:
      add_counts(target, *source.values, own, batch);
      break;
    case Measure::kSum:
      add_sums(target, source, own, batch);
      break;
    case Measure::kDisplayScale:
      target.slot.accumulator->add(own, {display_scales(source, batch)}, batch.arena());
      break;
    case Measure::kLeast:
    case Measure::kGreatest:
      add_values(target, own,
                 read_values(*source.values, batch.rows(), target.argument->shape(), batch.arena()),
                 batch.arena());
      break;
    default:
      merge_sketches(target, batch.read(*source.values), own);
  }
}

}  // namespace olap
