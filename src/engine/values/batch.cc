#include "engine/values/batch.h"

#include <algorithm>
#include <atomic>

namespace olap {
namespace {

class SubsetBatch final : public CachingBatch {
 public:
  SubsetBatch(Batch& whole, Positions positions, Arena& memory)
      : CachingBatch(whole.shapes(), static_cast<uint32_t>(positions.size()), memory,
                     whole.origin()),
        whole_(whole),
        positions_(positions),
        codes_(arena().allocate<uint32_t*>(shapes().size())) {
    std::fill_n(codes_, shapes().size(), nullptr);
  }

  const CodeBook* code_book(int column) override { return whole_.code_book(column); }

  std::shared_ptr<const CodeBook> hold_code_book(int column) override {
    return whole_.hold_code_book(column);
  }

  const uint32_t* codes(int column) override {
    uint32_t*& codes = codes_[column];
    if (codes == nullptr) {
      codes = gather_array(whole_.codes(column), positions_, arena());
    }
    return codes;
  }

  WordRange bounds(int column) override { return whole_.bounds(column); }

 private:
  Vector compute(int column) override {
    return gather(whole_.values(column), shapes()[column].form, positions_, arena());
  }

  Batch& whole_;
  Positions positions_;
  uint32_t** codes_;
};

}  // namespace

CachingBatch::CachingBatch(std::span<const Shape> shapes, uint32_t size, Arena& arena,
                           Origin origin)
    : Batch(shapes, size, arena, origin), known_(arena.allocate<Vector>(shapes.size())) {
  std::fill_n(known_, shapes.size(), Vector{});
}

Vector CachingBatch::values(int column) {
  if (known_[column].values == nullptr) {
    known_[column] = compute(column);
  }
  return known_[column];
}

Batch& gather_rows(Batch& whole, Positions positions, Arena& arena) {
  return arena.create<SubsetBatch>(whole, positions, arena);
}

Batch& Batch::subset(Positions positions) {
  return gather_rows(*this, positions, arena());
}

uint64_t new_origin_id() {
  static std::atomic<uint64_t> last_id{0};
  return last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace olap
