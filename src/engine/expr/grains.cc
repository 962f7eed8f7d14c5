#include "engine/expr/grains.h"

#include <algorithm>
#include <numeric>

#include "engine/runtime/job.h"
#include "engine/values/time_units.h"

namespace olap {
namespace {

// Two offsets of a zone differ by less than this.
constexpr int64_t kOffsetSpread = 2 * kMicrosPerDay;
// With more periods than this in a batch, a search for each row beats a pass for each period.
constexpr ptrdiff_t kMaxPasses = 48;

struct ZonePeriod {
  int64_t start;
  int64_t offset;
};

// At least one, and the first starts at `from`.
std::vector<ZonePeriod> ask_for_periods(int zone, int64_t from, int64_t to) {
  const Shape shape{.type = OLAP_TIMESTAMPTZ};
  const std::array arguments{word_value(shape, from), word_value(shape, to)};
  OlapEvaluate request{};
  request.function = zone;
  request.arguments = arguments.data();
  request.argument_count = arguments.size();
  request.row_count = 1;
  std::vector<ZonePeriod> periods;
  ask(OLAP_REQUEST_EVALUATE, &request, [&] {
    for (size_t i = 0; i < request.ends[0]; i += 2) {
      periods.push_back({request.results[i].integer, request.results[i + 1].integer});
    }
  });
  return periods;
}

int64_t floor_to(int64_t time, int64_t width, int64_t phase) {
  const int64_t remainder = (time - phase) % width;
  return time - (remainder < 0 ? remainder + width : remainder);
}

}  // namespace

Grains::Grains(const OlapGrain& grain, WordRange times)
    : range_{std::max(times.min, grain.min), std::min(times.max, grain.max)}, width_(grain.width) {
  if (range_.empty()) {
    range_ = {grain.max, grain.max};
  }
  const int64_t margin = grain.width + grain.reach + kOffsetSpread;
  const int64_t from = range_.min - margin;
  const int64_t to = range_.max + margin;
  if (grain.local) {
    for (const ZonePeriod& period : ask_for_periods(grain.zones[0], from, to)) {
      add_period(std::max(period.start, grain.min), grain.phase - period.offset);
    }
  } else {
    for (const int zone : std::span(grain.zones, grain.zone_count)) {
      width_ = std::gcd(width_, grain.phase);
      for (const ZonePeriod& period : ask_for_periods(zone, from, to)) {
        width_ = std::gcd(width_, std::gcd(period.offset, period.start == from ? 0 : period.start));
      }
    }
    add_period(std::max(from, grain.min), grain.phase);
  }
  // Grains before the range take no numbers.
  const int64_t unused = number(range_.min) - 1;
  for (Period& period : periods_) {
    period.first_number -= unused;
    period.adjustment -= unused * width_;
  }
  count_ = number(range_.max);
}

void Grains::add_period(int64_t start, int64_t phase) {
  if (!periods_.empty() && periods_.back().start == start) {
    periods_.pop_back();
  }
  const int64_t first_number = periods_.empty() ? 1 : number(start - 1) + 1;
  periods_.push_back({start, first_number, first_number * width_ - floor_to(start, width_, phase)});
}

const Grains::Period* Grains::period_of(int64_t time) const {
  const Period* period = periods_.data();
  for (size_t count = periods_.size(); count > 1; count -= count / 2) {
    period += period[count / 2].start <= time ? count / 2 : 0;
  }
  return period;
}

int64_t Grains::number(int64_t time) const {
  return (time + period_of(time)->adjustment) / width_;
}

int64_t Grains::start(int64_t number) const {
  const Period& period = *(std::ranges::upper_bound(periods_.begin() + 1, periods_.end(), number,
                                                    {}, &Period::first_number) -
                           1);
  return std::max(period.start, number * width_ - period.adjustment);
}

const int64_t* Grains::numbers(const int64_t* times, WordRange bounds, Rows rows) const {
  const Period* first = period_of(bounds.min);
  const Period* last = period_of(bounds.max);
  auto* adjusted = rows.allocate<int64_t>();
  if (last - first <= kMaxPasses) {
    kernels().affine(times, 1, first->adjustment, rows.size(), adjusted);
    for (const Period* period = first + 1; period <= last; ++period) {
      kernels().add_from(times, period->start, period->adjustment - period[-1].adjustment,
                         rows.size(), adjusted);
    }
  } else {
    for (uint32_t row = 0; row < rows.size(); ++row) {
      adjusted[row] = times[row] + period_of(times[row])->adjustment;
    }
  }
  return rows.divide(adjusted, rows.filled(width_), (count_ + 1) * width_ < kExactInDouble);
}

const int64_t* Grains::starts(const int64_t* numbers, Rows rows) const {
  if (is_even() && start(1) == width_ - periods_[0].adjustment) {
    return rows.affine(numbers, width_, -periods_[0].adjustment);
  }
  return rows.generate<int64_t>([&](uint32_t row) { return start(numbers[row]); });
}

}  // namespace olap
