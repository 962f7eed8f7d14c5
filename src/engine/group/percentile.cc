#include "engine/group/percentile.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "engine/group/kernels.h"
#include "engine/runtime/job.h"
#include "engine/values/long_values.h"

namespace olap {
namespace {

// Each kind of value can sift a piece of a list: count the values that are below a window, and
// pass on those within it, its ends included.
struct Words {
  using Value = int64_t;
  static constexpr size_t kSampleSize = 32768;

  static size_t heap_bytes(int64_t /*value*/) { return 0; }
  static bool less(int64_t left, int64_t right) { return left < right; }

  int64_t sift(std::string_view piece, std::optional<int64_t> low, std::optional<int64_t> high,
               std::span<const int64_t>& within) {
    const auto* words = reinterpret_cast<const int64_t*>(piece.data());
    const size_t size = piece.size() / sizeof(int64_t);
    if (!low && !high) {
      within = {words, size};
      return 0;
    }
    const WordRange window{low.value_or(WordRange{}.min), high.value_or(WordRange{}.max)};
    kept.resize(size + kSimdPadding / sizeof(int64_t));
    within = {kept.data(), group_kernels::copy_within(words, size, window, kept.data())};
    return static_cast<int64_t>(group_kernels::count_below(words, size, window.min));
  }

  std::vector<int64_t> kept{};
};

struct Texts {
  using Value = std::string;
  static constexpr size_t kSampleSize = 2048;

  static size_t heap_bytes(const std::string& value) { return value.size(); }
  [[nodiscard]] bool less(std::string_view left, std::string_view right) const {
    return order.compare(left, right) < 0;
  }

  int64_t sift(std::string_view piece, const std::optional<std::string>& low,
               const std::optional<std::string>& high, std::span<const std::string_view>& within) {
    int64_t below = 0;
    kept.clear();
    while (!piece.empty()) {
      uint32_t size = 0;
      std::memcpy(&size, piece.data(), sizeof size);
      const std::string_view value = piece.substr(sizeof size, size);
      piece.remove_prefix(sizeof size + size);
      if (low && less(value, *low)) {
        ++below;
      } else if (!high || !less(*high, value)) {
        kept.push_back(value);
      }
    }
    within = kept;
    return below;
  }

  BytesOrder order;
  std::vector<std::string_view> kept{};
};

// Finds the value of a rank in a few passes over the list, and with a bounded sample in memory.
// Each pass counts the values around a window and samples those inside it; the sample then gives
// a narrower window, until it holds all of them.
template <typename Kind>
class RankFinder {
 public:
  using Value = typename Kind::Value;

  RankFinder(Kind kind, const ValueList& list, const int64_t* state)
      : kind_(std::move(kind)), list_(list), state_(state) {
    look();
  }

  // Rank 0 is the least value.
  Value at(int64_t rank) {
    std::optional<Value> outer_low;  // the last window that was known to hold the rank
    std::optional<Value> outer_high;
    for (;; look()) {
      if (rank < below_low_) {
        high_ = std::exchange(low_, outer_low);
      } else if (rank < up_to_low_) {
        return low_.value_or(Value{});
      } else if (rank < below_high_) {
        if (stride_ == 1) {
          return sample_at(rank - up_to_low_);
        }
        outer_low = low_;
        outer_high = high_;
        narrow(rank - up_to_low_);
      } else if (rank < up_to_high_) {
        return high_.value_or(Value{});
      } else {
        low_ = std::exchange(high_, outer_high);
      }
    }
  }

 private:
  void look() {
    int64_t at_low = 0;
    int64_t inside = 0;
    int64_t at_high = 0;
    below_low_ = 0;
    sample_.clear();
    sample_bytes_ = 0;
    stride_ = 1;
    int64_t next_sampled = 0;
    list_.read(state_, [&, this](std::string_view piece) {
      std::span<const typename decltype(kind_.kept)::value_type> within;
      below_low_ += kind_.sift(piece, low_, high_, within);
      if (!low_ && !high_) {
        const int64_t first = std::exchange(inside, inside + std::ssize(within));
        for (; next_sampled < inside; next_sampled += stride_) {
          take(Value(within[next_sampled - first]));
        }
        return;
      }
      for (const auto& value : within) {
        if (low_ && !kind_.less(*low_, value)) {
          ++at_low;
        } else if (high_ && !kind_.less(value, *high_)) {
          ++at_high;
        } else if (inside++ == next_sampled) {
          take(Value(value));
          next_sampled += stride_;
        }
      }
    });
    up_to_low_ = below_low_ + at_low;
    below_high_ = up_to_low_ + inside;
    up_to_high_ = below_high_ + at_high;
  }

  // Half of the smallest full sample is still enough for narrow() to rule out some of it.
  [[nodiscard]] bool sample_is_full() const {
    constexpr size_t kLeastSize = 64;
    const size_t size = sample_.size();
    return size == Kind::kSampleSize ||
           (sample_bytes_ > kMostBatchBytes && size >= kLeastSize && size % 2 == 0);
  }

  void take(Value value) {
    if (sample_is_full()) {
      sample_bytes_ = Kind::heap_bytes(sample_[0]);
      for (size_t i = 1; i < sample_.size() / 2; ++i) {
        sample_[i] = std::move(sample_[2 * i]);
        sample_bytes_ += Kind::heap_bytes(sample_[i]);
      }
      sample_.resize(sample_.size() / 2);
      stride_ *= 2;
    }
    sample_bytes_ += Kind::heap_bytes(value);
    sample_.push_back(std::move(value));
  }

  const Value& sample_at(int64_t position) {
    checkpoint();
    const auto last = static_cast<int64_t>(sample_.size()) - 1;
    const auto nth = sample_.begin() + std::clamp<int64_t>(position, 0, last);
    std::nth_element(sample_.begin(), nth, sample_.end(),
                     [this](const Value& a, const Value& b) { return kind_.less(a, b); });
    return *nth;
  }

  // Four standard deviations on either side of where the rank is expected in the sample. If that
  // misses, the next window reaches from this one's end, so each round rules out some values.
  void narrow(int64_t rank_inside) {
    const auto size = static_cast<int64_t>(sample_.size());
    const auto margin = static_cast<int64_t>(2 * std::sqrt(static_cast<double>(size)));
    const int64_t expected = rank_inside / stride_;
    if (expected - margin >= 0) {
      low_ = sample_at(expected - margin);
    }
    if (expected + margin < size) {
      high_ = sample_at(expected + margin);
    }
  }

  Kind kind_;
  const ValueList& list_;
  const int64_t* state_;
  std::optional<Value> low_;  // the window lies strictly between these
  std::optional<Value> high_;
  int64_t below_low_ = 0;
  int64_t up_to_low_ = 0;
  int64_t below_high_ = 0;
  int64_t up_to_high_ = 0;
  std::vector<Value> sample_;  // every stride_th value inside the window
  size_t sample_bytes_ = 0;
  int64_t stride_ = 1;
};

int64_t ascending_rank(int64_t position, int64_t count, bool descending) {
  return descending ? count - 1 - position : position;
}

int64_t discrete_rank(const Percentile& percentile, int64_t count) {
  const auto row =
      static_cast<int64_t>(std::ceil(percentile.fraction * static_cast<double>(count)));
  return ascending_rank(std::max<int64_t>(row - 1, 0), count, percentile.descending);
}

}  // namespace

double Percentile::continuous(const int64_t* state, int64_t count, Form form) const {
  RankFinder finder(Words{}, *list, state);
  const auto value_at = [&](double position) {
    const int64_t word =
        finder.at(ascending_rank(static_cast<int64_t>(position), count, descending));
    return form == Form::kFloat ? word_to_float(word) : static_cast<double>(word);
  };
  const double position = fraction * static_cast<double>(count - 1);
  const double first = value_at(std::floor(position));
  if (std::floor(position) == position) {
    return first;
  }
  return first + (position - std::floor(position)) * (value_at(std::ceil(position)) - first);
}

int64_t Percentile::discrete_word(const int64_t* state, int64_t count) const {
  return RankFinder(Words{}, *list, state).at(discrete_rank(*this, count));
}

std::string Percentile::discrete_bytes(const int64_t* state, int64_t count,
                                       BytesOrder order) const {
  return RankFinder(Texts{order}, *list, state).at(discrete_rank(*this, count));
}

}  // namespace olap
