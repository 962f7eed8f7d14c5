#include "engine/expr/value_table.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "engine/expr/host_function.h"
#include "engine/expr/sweep.h"

namespace olap {
namespace {

// A word or a view for each number; nothing for booleans.
class Cells {
 public:
  explicit Cells(const ComputedCoding& coding)
      : is_bytes_(coding.shape().form == Form::kBytes), cells_(coding.size() * size_of(coding)) {
    std::memset(cells_.data(), 0, coding.first() * size_of(coding));
  }

  static size_t size_of(const ComputedCoding& coding) {
    if (coding.shape().type == OLAP_BOOL) {
      return 0;
    }
    return coding.shape().form == Form::kBytes ? sizeof(std::string_view) : sizeof(int64_t);
  }

  // These two are for one thread at a time.
  void set(uint32_t number, const Vector& vector, uint32_t row) {
    if (is_bytes_) {
      cells_.as<std::string_view>()[number] = text_.copy(vector.bytes()[row]);
    } else {
      cells_.as<int64_t>()[number] = vector.words()[row];
    }
  }
  [[nodiscard]] bool is_full() const { return is_bytes_ && !cache_may_hold(text_.reserved()); }

  [[nodiscard]] const void* gather(const uint32_t* numbers, Rows rows) const {
    const auto from = [&]<typename T>(const T* cells) -> const void* {
      return rows.generate<T>([=](uint32_t row) { return cells[numbers[row]]; });
    };
    return is_bytes_ ? from(cells_.as<std::string_view>()) : from(cells_.as<int64_t>());
  }

 private:
  bool is_bytes_;
  Buffer cells_;
  Arena text_;
};

class LazyTable final : public ValueTable {
 public:
  explicit LazyTable(const ComputedCoding& coding)
      : coding_(&coding), states_(Buffer::zeroed(coding.size())), cells_(coding) {}

  bool fill(const uint32_t* numbers, Rows rows) override {
    auto* missing = rows.allocate<uint32_t>();
    size_t count = 0;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      missing[count] = numbers[row];
      count += state(numbers[row]).load(std::memory_order_acquire) == 0 ? 1 : 0;
    }
    if (count > 0 && !is_full_) {
      compute({missing, std::unique(missing, missing + count)}, rows.arena());
    }
    return count == 0 || !is_full_;
  }

  [[nodiscard]] Truth truth(const uint32_t* numbers, Rows rows) const override {
    return {test(kTrue, numbers, rows), has_nulls_ ? test(kNull, numbers, rows) : nullptr};
  }

  [[nodiscard]] Vector values(const uint32_t* numbers, Rows rows) const override {
    return {cells_.gather(numbers, rows), has_nulls_ ? test(kNull, numbers, rows) : nullptr};
  }

 private:
  // Bits of a number's state, which is written once.
  static constexpr uint8_t kTrue = 1;
  static constexpr uint8_t kNull = 2;
  static constexpr uint8_t kKnown = 4;

  [[nodiscard]] std::atomic_ref<uint8_t> state(uint32_t number) const {
    return std::atomic_ref(states_.as<uint8_t>()[number]);
  }

  [[nodiscard]] const uint8_t* test(uint8_t bit, const uint32_t* numbers, Rows rows) const {
    const auto* states = states_.as<uint8_t>();
    return rows.generate<uint8_t>([=](uint32_t row) { return (states[numbers[row]] & bit) != 0; });
  }

  void compute(std::span<const uint32_t> numbers, Arena& arena) {
    const Vector vector = coding_->decode(numbers, arena);
    const bool is_boolean = coding_->shape().type == OLAP_BOOL;
    const std::lock_guard lock(mutex_);
    has_nulls_ = has_nulls_ || Rows(numbers.size(), arena).any(vector.nulls);
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (state(numbers[row]).load(std::memory_order_relaxed) != 0) {
        continue;
      }
      uint8_t bits = vector.is_null(row) ? kKnown | kNull : kKnown;
      if (!is_boolean) {
        cells_.set(numbers[row], vector, row);
      } else if (bits == kKnown) {
        bits |= vector.words()[row] & kTrue;
      }
      state(numbers[row]).store(bits, std::memory_order_release);
    }
    is_full_ = is_full_ || cells_.is_full();
  }

  const ComputedCoding* coding_;
  Buffer states_;
  Cells cells_;
  std::mutex mutex_;  // for writing
  std::atomic<bool> has_nulls_{false};
  std::atomic<bool> is_full_{false};
};

class SweptTable final : public ValueTable {
 public:
  explicit SweptTable(const ComputedCoding& coding)
      : coding_(&coding),
        sweep_(coding.first(), coding.size()),
        bit_offset_(kWordBits - coding.first()),
        holds_(coding.shape().type == OLAP_BOOL ? make_bits() : Buffer()),
        nulls_(coding.shape().nullable ? make_bits() : Buffer()),
        cells_(coding) {}

  bool fill(const uint32_t* /*numbers*/, Rows /*rows*/) override {
    sweep_.complete([this](std::span<const uint32_t> run, Arena& arena) { compute(run, arena); });
    return !is_full_;
  }

  [[nodiscard]] Truth truth(const uint32_t* numbers, Rows rows) const override {
    return {test(holds_, numbers, rows), has_nulls_ ? test(nulls_, numbers, rows) : nullptr};
  }

  [[nodiscard]] Vector values(const uint32_t* numbers, Rows rows) const override {
    return {cells_.gather(numbers, rows), has_nulls_ ? test(nulls_, numbers, rows) : nullptr};
  }

 private:
  static constexpr uint32_t kWordBits = 64;

  [[nodiscard]] Buffer make_bits() const {
    return Buffer::zeroed((coding_->size() / kWordBits + 2) * sizeof(uint64_t));
  }

  void set(const Buffer& bits, std::span<const uint32_t> run, const uint8_t* flags) const {
    kernels().pack_flags(flags, run.size(), bits.as<uint8_t>() + (run.front() + bit_offset_) / 8);
  }

  [[nodiscard]] const uint8_t* test(const Buffer& bits, const uint32_t* numbers, Rows rows) const {
    auto* flags = rows.allocate<uint8_t>();
    kernels().test_bits(bits.as<uint32_t>(), bit_offset_, numbers, rows.size(), flags);
    return flags;
  }

  void compute(std::span<const uint32_t> run, Arena& arena) {
    const uint8_t* nulls = nullptr;
    if (holds_.data() != nullptr) {
      const Truth truth = coding_->decide(run, arena);
      set(holds_, run, truth.holds);
      nulls = truth.nulls;
    } else if (!is_full_) {
      const Vector vector = coding_->decode(run, arena);
      const std::lock_guard lock(mutex_);
      for (uint32_t row = 0; row < run.size(); ++row) {
        cells_.set(run[row], vector, row);
      }
      is_full_ = is_full_ || cells_.is_full();
      nulls = vector.nulls;
    }
    if (nulls_.data() != nullptr && Rows(run.size(), arena).any(nulls)) {
      set(nulls_, run, nulls);
      has_nulls_ = true;
    }
  }

  const ComputedCoding* coding_;
  Sweep sweep_;
  uint32_t bit_offset_;  // of number 0, so that no two runs share a word
  Buffer holds_;
  Buffer nulls_;
  Cells cells_;
  std::mutex mutex_;
  std::atomic<bool> has_nulls_{false};
  std::atomic<bool> is_full_{false};
};

}  // namespace

std::unique_ptr<ValueTable> make_value_table(const ComputedCoding& coding, bool sweep) {
  if (!cache_may_hold(coding.size() * (1 + Cells::size_of(coding)))) {
    return nullptr;
  }
  if (sweep) {
    return std::make_unique<SweptTable>(coding);
  }
  return std::make_unique<LazyTable>(coding);
}

}  // namespace olap
