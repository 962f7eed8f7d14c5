#include "engine/cube/measures.h"

#include <algorithm>
#include <map>

#include "engine/cube/limits.h"
#include "engine/cube/record_columns.h"
#include "engine/group/blob.h"
#include "engine/group/word_accumulators.h"
#include "engine/scan/segment_work.h"

namespace olap {
namespace {

// The multiples of 2^64 that a wide sum has beyond its first word, taken as signed.
int64_t high_word(const int64_t* state) {
  return static_cast<int64_t>((read_wide(state) - state[0]) >> 64);
}

}  // namespace

Measure measure_of(StoredKind kind) {
  switch (kind) {
    case StoredKind::kSum:
    case StoredKind::kSumHigh:
      return Measure::kSum;
    case StoredKind::kLeast:
      return Measure::kLeast;
    case StoredKind::kGreatest:
      return Measure::kGreatest;
    case StoredKind::kDistinctSketch:
      return Measure::kDistinctSketch;
    case StoredKind::kQuantileSketch:
      return Measure::kQuantileSketch;
    case StoredKind::kDisplayScale:
      return Measure::kDisplayScale;
    default:
      return Measure::kCount;
  }
}

Measures::Measures(const SegmentColumns& segment, const OlapStarTree& tree) : segment_(segment) {
  StateBuilder states(segment.row_count, true);
  const Slot rows = states.require(Measure::kCount, {&feed_, nullptr, nullptr});
  entries_.push_back({{0, StoredKind::kRows}, {}, rows, rows.word});
  // Measures share a count only if their arguments are one object.
  std::map<std::pair<int, OlapType>, ExpressionPtr> arguments;
  for (const OlapMeasure& measure : std::span(tree.measures, tree.measure_count)) {
    ExpressionPtr& argument = arguments[{measure.column, measure.argument->type}];
    if (argument == nullptr) {
      argument = compile(*measure.argument, segment.shapes);
    }
    add(measure, argument, states);
  }
  layout_ = states.take_layout();
}

void Measures::add(const OlapMeasure& measure, const ExpressionPtr& argument,
                   StateBuilder& states) {
  const AggregateInput input{&feed_, nullptr, argument};
  const Shape& shape = segment_.shapes[measure.column];
  const uint32_t count_word = states.require_value_count(input);
  const auto store = [&](StoredKind kind) {
    const StoredMeasure stored{segment_.table->columns[measure.column].id, kind};
    if (std::ranges::find(entries_, stored, &Entry::stored) == entries_.end()) {
      entries_.push_back({stored, shape, states.require(measure_of(kind), input), count_word});
    }
  };
  if (shape.nullable) {
    store(StoredKind::kCount);
  }
  if (measure.kind != OLAP_MEASURE_COUNT) {
    store(StoredKind{measure.kind});
  }
  if (measure.kind == OLAP_MEASURE_SUM && shape.form == Form::kMixedDecimal) {
    store(StoredKind::kDisplayScale);
  }
  if (measure.kind == OLAP_MEASURE_SUM && shape.form != Form::kFloat &&
      states.sum_width(shape) == SumWidth::kWide) {
    store(StoredKind::kSumHigh);
  }
}

void Measures::add_rows(const Combinations& combinations, int64_t* states, Arena& blobs) const {
  const Origin origin{new_origin_id(), segment_.row_count};
  Arena arena;
  for (uint32_t first = 0; first < segment_.row_count; first += kBatchRows) {
    checkpoint();
    require_memory();
    arena.reset();
    const uint32_t size = std::min(kBatchRows, segment_.row_count - first);
    auto* offsets = arena.allocate<uint32_t>(size);
    for (uint32_t i = 0; i < size; ++i) {
      offsets[i] = combinations.of_row(first + i) * layout_.words();
    }
    StoredBatch batch(segment_.shapes, segment_.columns.data(), {first, size}, arena, origin);
    feed_.update({states, offsets, size, &blobs}, batch);
  }
}

std::vector<EncodedMeasure> Measures::encode(const int64_t* states, uint32_t count) const {
  std::vector<EncodedMeasure> encoded;
  for (const Entry& entry : entries_) {
    require_memory();
    if (Part part = encode(entry, states, count)) {
      encoded.push_back({entry.stored, std::move(part)});
    }
  }
  return encoded;
}

Part Measures::encode(const Entry& entry, const int64_t* states, uint32_t count) const {
  const StoredKind kind = entry.stored.kind;
  const auto state = [&](uint32_t record) { return states + size_t{record} * layout_.words(); };
  const auto own = [&](uint32_t record) { return state(record) + entry.slot.word; };
  const auto if_any = [&](uint32_t record, auto value) {
    return state(record)[entry.count_word] > 0 ? std::optional(value) : std::nullopt;
  };
  if (entry.slot.accumulator->holds_blobs()) {
    const bool sketch = kind == StoredKind::kDistinctSketch || kind == StoredKind::kQuantileSketch;
    return encode_bytes(sketch ? OLAP_OPAQUE : entry.shape.type, count,
                        [&](uint32_t record) { return if_any(record, blob_bytes(*own(record))); });
  }
  if (kind == StoredKind::kLeast || kind == StoredKind::kGreatest) {
    const uint64_t flip = extreme_flip(kind == StoredKind::kGreatest);
    return encode_words(entry.shape, count, [&](uint32_t record) {
      return if_any(record, static_cast<int64_t>(*own(record) ^ flip));
    });
  }
  if (kind == StoredKind::kSum && entry.shape.form == Form::kFloat) {
    return encode_words(widest_shape(OLAP_FLOAT64), count, [&](uint32_t record) {
      return if_any(record, float_to_word(read_float_sum(own(record))));
    });
  }
  if (kind != StoredKind::kSumHigh) {
    return encode_words({}, count, [&](uint32_t record) { return *own(record); });
  }
  Part high = encode_words({}, count, [&](uint32_t record) { return high_word(own(record)); });
  const WordRange range = Column(high).book().shape.range;
  return range.min != 0 || range.max != 0 ? high : Part{};
}

}  // namespace olap
