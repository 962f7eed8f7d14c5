#include "engine/expr/rows.h"

#include <algorithm>
#include <cstring>

namespace olap {

uint8_t* Rows::flags(bool value) const {
  auto* out = allocate<uint8_t>();
  std::memset(out, value ? 1 : 0, size_);
  return out;
}

const uint8_t* Rows::either(const uint8_t* left, const uint8_t* right) const {
  if (left == nullptr || right == nullptr) {
    return left == nullptr ? right : left;
  }
  return zip(kernels().either, left, right);
}

const uint8_t* Rows::except(const uint8_t* flags, const uint8_t* excluded) const {
  return flags == nullptr || excluded == nullptr ? flags
                                                 : zip(kernels().only_left, flags, excluded);
}

bool Rows::any(const uint8_t* flags) const {
  return flags != nullptr && std::memchr(flags, 1, size_) != nullptr;
}

int64_t* Rows::filled(int64_t word) const {
  auto* out = allocate<int64_t>();
  kernels().fill(word, size_, out);
  return out;
}

const int64_t* Rows::affine(const int64_t* words, int64_t factor, int64_t offset) const {
  if (factor == 1 && offset == 0) {
    return words;
  }
  auto* out = allocate<int64_t>();
  kernels().affine(words, factor, offset, size_, out);
  return out;
}

uint8_t* Rows::within(const int64_t* words, WordRange range) const {
  if (range.empty()) {
    return flags(false);
  }
  auto* out = allocate<uint8_t>();
  kernels().words_within(words, range.min, range.max, size_, out);
  return out;
}

int64_t* Rows::divide(const int64_t* left, const int64_t* right, bool small) const {
  if (small) {
    return zip(kernels().divide_small, left, right);
  }
  return generate<int64_t>([=](uint32_t row) {
    return right[row] == 0 || right[row] == -1 ? -left[row] : left[row] / right[row];
  });
}

Vector Rows::constant(const OlapValue& value, const Shape& shape) const {
  if (value.kind == OLAP_VALUE_NULL || shape.form == Form::kBytes) {
    return broadcast(value, shape, size_, *arena_);
  }
  return {filled(shape.form == Form::kFloat ? std::bit_cast<int64_t>(value.real)
                                            : word_of(shape, value))};
}

const OlapValue* Rows::tuples(const Vector* vectors, std::span<const Shape> shapes) const {
  auto* out = arena_->allocate<OlapValue>(size_ * shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    to_values(vectors[i], shapes[i], size_, out + i, shapes.size());
  }
  return out;
}

Truth Rows::truth(const Vector& booleans) const {
  return {except(within(booleans.words(), {1, 1}), booleans.nulls), booleans.nulls};
}

Vector Rows::booleans(const Truth& truth) const {
  return {map(kernels().flags_to_words, truth.holds), truth.nulls};
}

Truth Rows::negate(const Truth& truth) const {
  return {invert(either(truth.holds, truth.nulls)), truth.nulls};
}

template <typename T>
T* Patchwork::own_values() {
  if (values_ == nullptr) {
    values_ = rows_.allocate<T>();
    if (result_.values == nullptr) {
      std::memset(values_, 0, rows_.size() * sizeof(T));
    } else {
      std::memcpy(values_, result_.values, rows_.size() * sizeof(T));
    }
    result_.values = values_;
  }
  return static_cast<T*>(values_);
}

void Patchwork::blend(const uint8_t* flags, const Vector& piece) {
  const uint8_t* new_nulls =
      piece.nulls == nullptr ? nullptr : rows_.zip(kernels().both, piece.nulls, flags);
  result_.nulls = rows_.either(rows_.except(result_.nulls, flags), new_nulls);
  if (result_.values == nullptr) {
    result_.values = piece.values;
  } else if (form_ == Form::kBytes) {
    auto* out = own_values<std::string_view>();
    for (uint32_t row = 0; row < rows_.size(); ++row) {
      out[row] = (flags[row] != 0 ? piece.bytes() : out)[row];
    }
  } else {
    auto* out = rows_.allocate<int64_t>();
    kernels().select(flags, piece.words(), result_.words(), rows_.size(), out);
    result_.values = values_ = out;
  }
}

void Patchwork::scatter(Positions positions, const Vector& piece) {
  const auto copy = [positions](const auto* from, auto* to) {
    for (size_t i = 0; i < positions.size(); ++i) {
      to[positions[i]] = from[i];
    }
  };
  if (form_ == Form::kBytes) {
    copy(piece.bytes(), own_values<std::string_view>());
  } else {
    copy(piece.words(), own_values<int64_t>());
  }
  if (piece.nulls != nullptr || result_.nulls != nullptr) {
    uint8_t* nulls = rows_.flags(false);
    copy(piece.nulls != nullptr ? piece.nulls : rows_.flags(false), nulls);
    uint8_t* covered = rows_.flags(false);
    copy(rows_.flags(true), covered);
    result_.nulls = rows_.either(rows_.except(result_.nulls, covered), nulls);
  }
}

}  // namespace olap
