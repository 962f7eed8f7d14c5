#include "engine/values/batch.h"

#include <algorithm>

namespace olap {
namespace {

class SubsetBatch final : public Batch {
 public:
  SubsetBatch(Batch& whole, Positions positions)
      : Batch(whole.shapes(), static_cast<uint32_t>(positions.size()), whole.arena(),
              whole.origin()),
        whole_(whole),
        positions_(positions),
        known_(arena().allocate<Known>(shapes().size())) {
    std::fill_n(known_, shapes().size(), Known{});
  }

  Vector values(int column) override {
    Vector& vector = known_[column].values;
    if (vector.values == nullptr) {
      vector = gather(whole_.values(column), shapes()[column].form, positions_, arena());
    }
    return vector;
  }

  const CodeBook* code_book(int column) override { return whole_.code_book(column); }

  std::shared_ptr<const CodeBook> hold_code_book(int column) override {
    return whole_.hold_code_book(column);
  }

  const uint32_t* codes(int column) override {
    uint32_t*& codes = known_[column].codes;
    if (codes == nullptr) {
      const uint32_t* all = whole_.codes(column);
      codes = arena().allocate<uint32_t>(size());
      std::ranges::transform(positions_, codes, [all](uint16_t row) { return all[row]; });
    }
    return codes;
  }

  WordRange bounds(int column) override { return whole_.bounds(column); }

 private:
  struct Known {
    Vector values;
    uint32_t* codes = nullptr;
  };

  Batch& whole_;
  Positions positions_;
  Known* known_;
};

}  // namespace

Batch& Batch::subset(Positions positions) {
  return arena().create<SubsetBatch>(*this, positions);
}

}  // namespace olap
