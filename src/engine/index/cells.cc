// The cells of the geo index, which are S2's.
#include <s2/s2cap.h>
#include <s2/s2cell_id.h>
#include <s2/s2latlng_rect.h>
#include <s2/s2region_coverer.h>

#include <algorithm>
#include <numbers>
#include <vector>

#include "engine/abi/search.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

// Such a cell is about 150 m wide. Segments store these cells: never change it.
constexpr int kLevel = 16;
constexpr int kDroppedBits = 64 - (8 * OLAP_CELL_BYTES);
// In radians, about 6 m: more than any rounding in a distance, even near the antipode.
constexpr double kMargin = 1e-6;

S2LatLng point_of(OlapPlace place) {
  return S2LatLng::FromDegrees(place.latitude, place.longitude);
}

OlapCovering cover(const S2Region& region) {
  S2RegionCoverer::Options options;
  options.set_max_cells(OLAP_MAX_CELL_RANGES);
  options.set_max_level(kLevel);
  std::vector<S2CellId> cells;
  S2RegionCoverer(options).GetCovering(region, &cells);
  if (cells.size() > OLAP_MAX_CELL_RANGES) {
    throw Error(sqlstate::kInternal, "a region has too many cells");
  }
  OlapCovering covering{};
  for (const S2CellId cell : cells) {
    covering.ranges[covering.count++] = {cell.range_min().id() >> kDroppedBits,
                                         cell.range_max().id() >> kDroppedBits};
  }
  return covering;
}

}  // namespace
}  // namespace olap

uint64_t olap_cell_of(OlapPlace place) {
  return S2CellId(olap::point_of(place)).parent(olap::kLevel).id() >> olap::kDroppedBits;
}

bool olap_cover_circle(OlapPlace centre, double radians, OlapCovering* covering, OlapError* error) {
  return olap::guarded(error, [&] {
    const double reach = std::clamp(radians + olap::kMargin, olap::kMargin, std::numbers::pi);
    *covering = olap::cover(S2Cap(olap::point_of(centre).ToPoint(), S1Angle::Radians(reach)));
  });
}

bool olap_cover_box(OlapPlace low, OlapPlace high, OlapCovering* covering, OlapError* error) {
  return olap::guarded(error, [&] {
    const S2LatLngRect box(olap::point_of(low), olap::point_of(high));
    const S2LatLng margin = S2LatLng::FromRadians(olap::kMargin, olap::kMargin);
    *covering = olap::cover(box.Expanded(margin));
  });
}
