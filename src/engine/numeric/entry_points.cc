#include <string>

#include "engine/abi/statistics.h"
#include "engine/numeric/statistics.h"
#include "engine/runtime/error.h"

bool olap_variance(OlapMoments moments, bool sample, bool take_root, char* result,
                   OlapError* error) {
  return olap::guarded(error, [&] {
    const std::optional<olap::Decimal> value =
        olap::variance(moments.count, olap::Decimal::parse(moments.sum),
                       olap::Decimal::parse(moments.sum_of_squares), sample, take_root);
    const std::string text = value ? value->to_string() : "";
    if (text.size() >= OLAP_MAX_VARIANCE_TEXT) {
      throw olap::Error(olap::sqlstate::kProgramLimit, "value overflows numeric format");
    }
    result[text.copy(result, text.size())] = '\0';
  });
}
