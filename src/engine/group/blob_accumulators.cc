#include "engine/group/blob_accumulators.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/group/blob.h"
#include "engine/runtime/job.h"
#include "engine/sketch/sketch.h"
#include "engine/sketch/value_hash.h"

namespace olap {
namespace {

class BlobAccumulator : public Accumulator {
 public:
  [[nodiscard]] bool holds_blobs() const final { return true; }

  void merge(const States& into, const States& from) const final {
    for (uint32_t row = 0; row < into.size; ++row) {
      if (*from[row] != 0) {
        merge_one(*into[row], blob_bytes(*from[row]), *into.blobs);
      }
    }
  }

 protected:
  virtual void merge_one(int64_t& state, std::string_view other, Arena& blobs) const = 0;
};

class ExtremeBytes final : public BlobAccumulator {
 public:
  ExtremeBytes(BytesOrder order, bool greatest) : order_(order), greatest_(greatest) {}

  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    for (uint32_t row = 0; row < groups.size; ++row) {
      merge_one(*groups[row], values.bytes()[row], *groups.blobs);
    }
  }

  // A dictionary in byte order has the batch's extreme at its extreme code.
  bool add_column(const States& group, Batch& batch, int column) const override {
    const CodeBook* book = batch.code_book(column);
    if (book == nullptr || book->kind != CodeBook::Kind::kBytes || !book->ordered ||
        !order_.is_bytewise()) {
      return false;
    }
    if (const uint32_t code = extreme_code(batch, column, greatest_); code != kNullCode) {
      merge_one(*group.base, book->bytes(code), *group.blobs);
    }
    return true;
  }

 private:
  void merge_one(int64_t& state, std::string_view other, Arena& blobs) const override {
    if (state != 0) {
      const int comparison = order_.compare(other, blob_bytes(state));
      if (greatest_ ? comparison <= 0 : comparison >= 0) {
        return;
      }
    }
    write_blob(state, 0, other, blobs);
  }

  BytesOrder order_;
  bool greatest_;
};

// A sum of up to kBatchRows numerics. Those of usual length, such as quotients, need no allocation.
struct BatchSum {
  bool add_if_short(std::string_view text) {
    static_assert(kBatchRows <= 10'000, "the sum has room for four more digits");
    const std::optional<WideScaled> number = parse_wide_scaled(text, kMaxWideDigits - 4);
    if (!number) {
      return false;
    }
    const auto found = std::ranges::find(by_scale, number->scale, &WideScaled::scale);
    if (found == by_scale.end()) {
      by_scale.push_back(*number);
    } else {
      found->unscaled += number->unscaled;
    }
    return true;
  }

  [[nodiscard]] Decimal total() const {
    Decimal sum = rest;
    for (const WideScaled& part : by_scale) {
      sum += Decimal(part.unscaled, part.scale);
    }
    return sum;
  }

  std::vector<WideScaled> by_scale;
  Decimal rest;
};

class DecimalSum final : public BlobAccumulator {
 public:
  DecimalSum(const Shape& input, bool of_squares) : input_(input), of_squares_(of_squares) {}

  // Sums the batch first, so that each group's text is parsed and printed once.
  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    std::unordered_map<int64_t*, BatchSum> sums;
    for (uint32_t row = 0; row < groups.size; ++row) {
      BatchSum& sum = sums[groups[row]];
      if (input_.form != Form::kBytes || of_squares_ || !sum.add_if_short(values.bytes()[row])) {
        checkpoint();
        const Decimal value = value_at(values, row);
        sum.rest += of_squares_ ? value * value : value;
      }
    }
    for (const auto& [state, sum] : sums) {
      add_to(*state, sum.total(), *groups.blobs);
    }
  }

 private:
  [[nodiscard]] Decimal value_at(const Vector& values, uint32_t row) const {
    if (input_.form == Form::kBytes) {
      return Decimal::parse(values.bytes()[row]);
    }
    return Decimal::of(word_value(input_, values.words()[row]));
  }

  static void add_to(int64_t& state, const Decimal& addend, Arena& blobs) {
    const Decimal sum = state != 0 ? Decimal::parse(blob_bytes(state)) + addend : addend;
    write_blob(state, 0, sum.to_string(), blobs);
  }

  void merge_one(int64_t& state, std::string_view other, Arena& blobs) const override {
    if (state == 0) {
      write_blob(state, 0, other, blobs);
    } else {
      add_to(state, Decimal::parse(other), blobs);
    }
  }

  Shape input_;
  bool of_squares_;
};

// Calls one of sketch.h's functions, again with more room for as long as it asks for that.
template <typename Update, typename Operand>
void update_sketch(int64_t& state, Update update, Operand operand, Arena& blobs) {
  for (size_t wanted = 0;;) {
    Blob& blob = reserve_blob(state, wanted, blobs);
    wanted = update(blob.data(), blob.size, blob.capacity, operand);
    if (wanted <= blob.capacity) {
      blob.size = static_cast<uint32_t>(wanted);
      return;
    }
  }
}

class DistinctSketch final : public BlobAccumulator {
 public:
  explicit DistinctSketch(const Shape& input) : input_(input) {}

  void add(const States& groups, const Vector& values, Arena& scratch) const override {
    auto* hashes = scratch.allocate<uint64_t>(groups.size);
    sketch_hashes(values, input_, groups.size, hashes);
    for (uint32_t row = 0; row < groups.size; ++row) {
      update_sketch(*groups[row], distinct_sketch::add, hashes[row], *groups.blobs);
    }
  }

 private:
  void merge_one(int64_t& state, std::string_view other, Arena& blobs) const override {
    update_sketch(state, distinct_sketch::merge, other, blobs);
  }

  Shape input_;
};

class QuantileSketch final : public BlobAccumulator {
 public:
  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    for (uint32_t row = 0; row < groups.size; ++row) {
      update_sketch(*groups[row], quantile_sketch::add, values.floats()[row], *groups.blobs);
    }
  }

 private:
  void merge_one(int64_t& state, std::string_view other, Arena& blobs) const override {
    update_sketch(state, quantile_sketch::merge, other, blobs);
  }
};

}  // namespace

AccumulatorPtr make_extreme_bytes(BytesOrder order, bool greatest) {
  return std::make_unique<ExtremeBytes>(order, greatest);
}

AccumulatorPtr make_decimal_sum(const Shape& input, bool of_squares) {
  return std::make_unique<DecimalSum>(input, of_squares);
}

AccumulatorPtr make_distinct_sketch(const Shape& input) {
  return std::make_unique<DistinctSketch>(input);
}

AccumulatorPtr make_quantile_sketch() {
  return std::make_unique<QuantileSketch>();
}

}  // namespace olap
