#include "engine/expr/value_table.h"

#include <algorithm>

#include "engine/expr/host_function.h"

namespace olap {
namespace {

size_t value_size(const Shape& shape) {
  if (shape.type == OLAP_BOOL) {
    return 0;
  }
  return shape.form == Form::kBytes ? sizeof(std::string_view) : sizeof(int64_t);
}

}  // namespace

ValueTable::ValueTable(const Coding& coding, const Shape& shape, bool eager, uint32_t first)
    : coding_(&coding),
      shape_(shape),
      states_(Buffer::zeroed(coding.size())),
      values_(coding.size() * value_size(shape)),
      unknown_count_(coding.size() - first) {
  if (eager) {
    sweep_.emplace(first, coding.size());
  }
}

size_t ValueTable::memory(uint32_t size, const Shape& shape) {
  return size * (1 + value_size(shape));
}

bool ValueTable::fill(const uint32_t* numbers, Rows rows) {
  if (sweep_) {
    sweep_->complete([this](std::span<const uint32_t> run, Arena& arena) { compute(run, arena); });
  }
  // A damaged segment may hold a number that a sweep left out, which a view must not be read for.
  if (shape_.form == Form::kBytes || unknown_count_.load(std::memory_order_acquire) != 0) {
    fill_missing(numbers, rows);
  }
  return !is_full_;
}

void ValueTable::fill_missing(const uint32_t* numbers, Rows rows) {
  uint8_t common = kKnown;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    common &= state(numbers[row]);
  }
  if (common != 0) {
    return;
  }
  auto* missing = rows.allocate<uint32_t>();
  uint32_t* end = std::copy_if(numbers, numbers + rows.size(), missing,
                               [this](uint32_t number) { return state(number) == 0; });
  end = std::unique(missing, end);
  if (end != missing) {
    compute({missing, end}, rows.arena());
  }
}

void ValueTable::compute(std::span<const uint32_t> numbers, Arena& arena) {
  if (is_full_) {
    return;
  }
  const Vector vector = coding_->decode(numbers, arena);
  const bool is_boolean = shape_.type == OLAP_BOOL;
  const bool is_bytes = shape_.form == Form::kBytes;
  auto* const states = states_.as<uint8_t>();
  const std::lock_guard lock(mutex_);
  if (Rows(numbers.size(), arena).any(vector.nulls)) {
    has_nulls_ = true;
  }
  uint32_t added = 0;
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    const uint32_t number = numbers[row];
    if (states[number] != 0) {
      continue;
    }
    uint8_t state = vector.is_null(row) ? kKnown | kNull : kKnown;
    if (is_boolean) {
      state |= state == kKnown ? vector.words()[row] & kTrue : 0;
    } else if (is_bytes) {
      values_.as<std::string_view>()[number] = text_.copy(vector.bytes()[row]);
    } else {
      values_.as<int64_t>()[number] = vector.words()[row];
    }
    std::atomic_ref(states[number]).store(state, std::memory_order_release);
    ++added;
  }
  unknown_count_ -= added;
  is_full_ = is_full_ || (is_bytes && !cache_may_hold(text_.reserved()));
}

const uint8_t* ValueTable::nulls(const uint32_t* numbers, Rows rows) const {
  if (!has_nulls_ || !shape_.nullable) {
    return nullptr;
  }
  const auto* states = states_.as<uint8_t>();
  return rows.generate<uint8_t>([=](uint32_t row) { return (states[numbers[row]] & kNull) != 0; });
}

Vector ValueTable::values(const uint32_t* numbers, Rows rows) const {
  if (shape_.type == OLAP_BOOL) {
    return rows.booleans(truth(numbers, rows));
  }
  const auto gather = [&]<typename T>(const T* values) -> const void* {
    return rows.generate<T>([=](uint32_t row) { return values[numbers[row]]; });
  };
  return {shape_.form == Form::kBytes ? gather(values_.as<std::string_view>())
                                      : gather(values_.as<int64_t>()),
          nulls(numbers, rows)};
}

Truth ValueTable::truth(const uint32_t* numbers, Rows rows) const {
  const auto* states = states_.as<uint8_t>();
  return {rows.generate<uint8_t>([=](uint32_t row) { return states[numbers[row]] & kTrue; }),
          nulls(numbers, rows)};
}

}  // namespace olap
