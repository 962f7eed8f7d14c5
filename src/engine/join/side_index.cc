#include "engine/join/side_index.h"

#include <algorithm>
#include <utility>

#include "engine/expr/rows.h"
#include "engine/join/kernels.h"
#include "engine/runtime/job.h"
#include "engine/values/vector_kernels.h"

namespace olap {

PartIndex::PartIndex(const Shape& shape, uint32_t most) : shape_(shape) {
  if (shape.form == Form::kInteger) {
    words_.emplace(shape.range, most);
  } else if (shape.form == Form::kFloat) {
    words_.emplace(WordRange{}, most);
  }
}

uint32_t PartIndex::add(const OlapValue& value) {
  if (words_) {
    return words_->add(shape_.form == Form::kFloat
                           ? canonical_word(Form::kFloat, float_to_word(value.real))
                           : value.integer);
  }
  const OlapValue key = canonical_key(shape_.type, value);
  return values_.insert(&key) + 1;
}

OlapValue PartIndex::value(uint32_t number) const {
  return words_ ? word_value(shape_, words_->words()[number]) : *values_.tuple(number - 1);
}

uint32_t* PartIndex::find(const Vector& values, const Shape& shape, uint32_t size,
                          Arena& arena) const {
  const Rows rows(size, arena);
  if (words_) {
    const int64_t* words = to_words(values, shape, size, arena);
    if (shape.form == Form::kFloat) {
      words = rows.generate<int64_t>(
          [words](uint32_t row) { return canonical_word(Form::kFloat, words[row]); });
    }
    return words_->find(words, values.nulls, size, arena);
  }
  auto* keys = rows.allocate<OlapValue>();
  to_values(values, shape, size, keys, 1);
  const uint32_t* hashes = rows.generate<uint32_t>([&](uint32_t row) {
    keys[row] = shape.type == OLAP_NUMERIC ? canonical_key(shape.type, keys[row]) : keys[row];
    const uint32_t hash = values_.hash_of(keys + row);
    values_.prefetch(hash);
    return hash;
  });
  static_assert(TupleSet::kAbsent + 1 == 0);
  return rows.generate<uint32_t>(
      [&](uint32_t row) { return values_.find(keys + row, hashes[row]) + 1; });
}

SideIndex::SideIndex(std::span<const Shape> key_shapes, const SideRows& rows, uint32_t count,
                     uint32_t* numbers)
    : size_(count > 0 ? 1 : 0) {
  const auto each_row = [&](const auto& number_of) {
    for (uint32_t row = 0; row < count; ++row) {
      number_of(row);
      if (row % kBatchRows == 0) {
        checkpoint();
      }
    }
  };
  std::fill_n(numbers, count, 1);
  for (size_t key = 0; key < key_shapes.size(); ++key) {
    PartIndex& part = parts_.emplace_back(key_shapes[key], count);
    if (key == 0) {
      each_row([&](uint32_t row) { numbers[row] = part.add(rows.row(row)[0]); });
      size_ = part.size();
      continue;
    }
    const Buffer own(count * sizeof(uint32_t));
    each_row([&](uint32_t row) { own.as<uint32_t>()[row] = part.add(rows.row(row)[key]); });
    const int64_t radix = int64_t{part.size()} + 1;
    WordIndex& prefix = prefixes_.emplace_back(WordRange{0, (size_ + 1) * radix}, count);
    each_row([&](uint32_t row) {
      numbers[row] = prefix.add((numbers[row] * radix) + own.as<uint32_t>()[row]);
    });
    size_ = prefix.size();
  }
}

const uint32_t* KeyFinder::find(Batch& batch) {
  const Rows rows(batch);
  if (keys_.empty() || index_.size() == 0) {
    return rows.generate<uint32_t>([number = index_.size()](uint32_t) { return number; });
  }
  const uint32_t* numbers = find_part(0, batch);
  for (size_t part = 1; part < keys_.size(); ++part) {
    const uint32_t* own = find_part(part, batch);
    const int64_t radix = int64_t{index_.part(part).size()} + 1;
    const int64_t* words =
        rows.generate<int64_t>([=](uint32_t row) { return (numbers[row] * radix) + own[row]; });
    numbers = index_.prefixes_[part - 1].find(words, nullptr, rows.size(), rows.arena());
  }
  return numbers;
}

void KeyFinder::choose_memo(size_t part, Batch& batch) {
  constexpr uint64_t kRowsPerCode = 2;
  Memo& memo = memos_[part];
  memo.origin = batch.origin().id;
  auto coding = memo.origin != 0 ? keys_[part]->coding(batch) : nullptr;
  if (coding == memo.coding) {
    return;
  }
  const uint64_t most_bytes = current_budget()->limit() / 16 / settings().max_threads;
  const bool repays = coding != nullptr &&
                      coding->size() * kRowsPerCode <= batch.origin().expected_rows &&
                      coding->size() * sizeof(uint32_t) <= most_bytes;
  memo.successors = repays ? Buffer::zeroed(coding->size() * sizeof(uint32_t)) : Buffer();
  memo.coding = repays ? std::move(coding) : nullptr;
}

// Only for codes that rows have, since computing the key of another may raise an error.
void KeyFinder::learn(size_t part, const uint32_t* codes, const uint8_t* unknown, Batch& batch) {
  const Memo& memo = memos_[part];
  auto* successors = memo.successors.as<uint32_t>();
  Arena& arena = batch.arena();
  auto* fresh = arena.allocate<uint32_t>(batch.size());
  uint32_t count = 0;
  for (const uint16_t row : positions_of(unknown, batch.size(), arena)) {
    fresh[count] = codes[row];
    count += std::exchange(successors[codes[row]], 1) == 0 ? 1 : 0;
  }
  const uint32_t* numbers = index_.part(part).find(memo.coding->decode({fresh, count}, arena),
                                                   keys_[part]->shape(), count, arena);
  for (uint32_t i = 0; i < count; ++i) {
    successors[fresh[i]] = numbers[i] + 1;
  }
}

const uint32_t* KeyFinder::find_part(size_t part, Batch& batch) {
  const PartIndex& index = index_.part(part);
  const Memo& memo = memos_[part];
  const Rows rows(batch);
  if (!index.is_quick() && memo.origin != batch.origin().id) {
    choose_memo(part, batch);
  }
  if (memo.coding == nullptr) {
    return index.find(keys_[part]->evaluate(batch), keys_[part]->shape(), rows.size(),
                      rows.arena());
  }
  const uint32_t* codes = memo.coding->encode(batch);
  auto* found = rows.allocate<uint32_t>();
  auto* unknown = rows.allocate<uint8_t>();
  join_kernels::look_up(memo.successors.as<uint32_t>(), codes, rows.size(), found);
  if (flag_null_codes(found, rows.size(), unknown)) {
    learn(part, codes, unknown, batch);
    join_kernels::look_up(memo.successors.as<uint32_t>(), codes, rows.size(), found);
  }
  return rows.generate<uint32_t>([found](uint32_t row) { return found[row] - 1; });
}

}  // namespace olap
