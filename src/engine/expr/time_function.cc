// Arithmetic on dates and timestamps that needs no calendar.
#include "engine/expr/exact.h"
#include "engine/expr/functions.h"
#include "engine/expr/host_function.h"
#include "engine/values/time_units.h"

namespace olap {
namespace {

constexpr int64_t kYear = 365 * kMicrosPerDay;
// Well inside the range of timestamps; PostgreSQL itself deals with its ends and the infinities.
constexpr WordRange kOrdinaryTimes{-6'000 * kYear, 200'000 * kYear};

NodePtr make_addition(const FunctionCall& call) {
  const int64_t count = call.constant(1).integer;
  const Interval shift{count, count};
  const Interval ordinary{kOrdinaryTimes.min, kOrdinaryTimes.max};
  if (shift.magnitude() > ordinary.max - ordinary.min) {
    return nullptr;
  }
  const WordRange safe = (ordinary - shift).clamp(kOrdinaryTimes);
  const Interval times = Interval::of(call.shape(0));
  if (times.fits(safe)) {
    return make_strict(
        {.type = call.expr.type, .range = (times + shift).clamp()}, {}, {call.arguments[0]},
        [count](const Operands& in) { return in.affine(in.first.words(), 1, count); });
  }
  const auto host = std::make_shared<HostFunction>(call.expr, call.arguments);
  return make_strict(
      host->shape(), {.can_fail = true}, {call.arguments[0]}, [=](const Operands& in) {
        const uint8_t* extreme = in.except(in.invert(in.within(in.first.words(), safe)), in.nulls);
        const std::array arguments{in.first, Vector{in.filled(count)}};
        return host->patch({in.affine(in.first.words(), 1, count)}, extreme, arguments.data(), in)
            .values;
      });
}

NodePtr make_epoch(const FunctionCall& call) {
  constexpr OlapValue kUnixOrigin{
      .integer = kUnixEpoch, .size = 0, .kind = OLAP_VALUE_INTEGER, .scale = 0};
  constexpr int kScale = 6;
  const NodePtr origin =
      call.arguments.size() > 1 ? call.arguments[1] : make_constant(OLAP_TIMESTAMP, kUnixOrigin);
  const Interval times = Interval::of(call.shape(0));
  const Interval origins = Interval::of(origin->shape());
  if (!times.fits(kOrdinaryTimes) || !origins.fits(kOrdinaryTimes)) {
    return nullptr;
  }
  const NodePtr seconds =
      make_strict(decimal_shape(kScale, times - origins), {}, {call.arguments[0], origin},
                  [](const Operands& in) {
                    return in.zip(kernels().subtract, in.first.words(), in.second.words());
                  });
  return call.expr.type == OLAP_NUMERIC ? seconds : make_float_quotient(seconds);
}

NodePtr make_date_arithmetic(const FunctionCall& call) {
  constexpr WordRange kOrdinaryDates{kOrdinaryTimes.min / kMicrosPerDay,
                                     kOrdinaryTimes.max / kMicrosPerDay};
  const Interval left = Interval::of(call.shape(0));
  const Interval right = Interval::of(call.shape(1));
  const bool adds = call.expr.function == OLAP_ADD;
  const Interval result = adds ? left + right : left - right;
  if (!left.fits(kOrdinaryDates) || !right.fits(kOrdinaryDates) || !result.fits(kOrdinaryDates)) {
    return nullptr;
  }
  return make_strict({.type = call.expr.type, .range = result.clamp()}, {},
                     {call.arguments[0], call.arguments[1]}, [adds](const Operands& in) {
                       return in.zip(adds ? kernels().add : kernels().subtract, in.first.words(),
                                     in.second.words());
                     });
}

}  // namespace

NodePtr make_time_function(const FunctionCall& call) {
  if (call.shape(0).type == OLAP_DATE) {
    return make_date_arithmetic(call);
  }
  return call.expr.function == OLAP_EPOCH ? make_epoch(call) : make_addition(call);
}

}  // namespace olap
