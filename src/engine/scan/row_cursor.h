// Turns the morsels that one worker claims into groups of selected rows, a batch's worth each.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/scan/segment_work.h"

namespace olap {

// Up to kBatchRows rows of a segment, in ascending order.
struct BatchRows {
  enum class Kind : uint8_t {
    kRun,      // from `first` on, within one page
    kMask,     // those of `mask`, whose bit 0 is `first`: a multiple of kBlockRows; within one page
    kList,     // those of `list`
    kCounted,  // not known yet: see RowCursor::resolve
  };

  Kind kind = Kind::kRun;
  uint32_t count = 0;
  uint32_t first = 0;
  ConstRowMask mask{};
  const uint32_t* list = nullptr;
};

// How long to go on gathering scattered rows into one batch. It starts short and grows, so that a
// LIMIT gets its first rows soon.
class Patience {
 public:
  void wait() { ++waited_; }
  [[nodiscard]] bool spent() const { return waited_ >= limit_; }
  void renew() {
    constexpr uint32_t kLongest = 256;
    limit_ = spent() ? std::min(2 * limit_, kLongest) : limit_;
    waited_ = 0;
  }

 private:
  uint32_t waited_ = 0;
  uint32_t limit_ = 4;
};

class RowCursor {
 public:
  RowCursor(const ScanSetup& setup, ScanCounters& counters) : setup_(setup), counters_(counters) {}

  // When next() has given all the rows of the segment before, if there was one.
  void start(SegmentWork* work);

  // Valid until the next call. None when the segment has no morsel left.
  BatchRows next();

  // Lists the rows that next() has just given as kCounted. Until someone needs that, an index's
  // cardinalities stand in for its rows; from then on they never do.
  BatchRows resolve(uint32_t count);

 private:
  bool claim();
  void select_listed();
  void select_page(bool as_list);
  void narrow(const Window& window, RowMask mask, bool by_filter, bool by_top);
  void keep(const Window& window, RowMask mask, bool as_list);
  void refresh_top_filter();
  void visit(uint32_t page);

  [[nodiscard]] size_t listed_left() const { return listed_.size() - listed_taken_; }
  BatchRows take_listed(size_t most);
  BatchRows take_dense();

  const ScanSetup& setup_;
  ScanCounters& counters_;
  SegmentWork* work_ = nullptr;
  RowRange rest_;  // of the morsel
  uint32_t last_page_ = 0;
  Patience patience_;

  // Selected rows that have not been given yet. The listed ones come before the dense.
  std::vector<uint32_t> listed_;
  size_t listed_taken_ = 0;
  BatchRows dense_;  // a run or a mask, of any size
  MaskBuffer mask_;

  bool may_count_ = true;
  RowRange counted_morsel_;
  uint32_t counted_ = 0;
  uint32_t counted_taken_ = 0;

  std::unique_ptr<CodeFilter> top_filter_;
  TopBound::Level top_level_{};
};

}  // namespace olap
