#include "engine/abi/verify.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "engine/abi/query.h"
#include "engine/cube/stored_tree.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/verify/index_checks.h"
#include "engine/write/keyed_segment.h"

namespace olap {
namespace {

// Scans skip or pass whole pages by their statistics.
Buffer decode_and_check(const Column& column) {
  const uint32_t rows = column.row_count();
  Buffer buffer(size_t{blocks_for(rows)} * kBlockRows * sizeof(uint64_t));
  const std::span codes(buffer.as<uint64_t>(), rows);
  for (uint32_t first = 0; first < rows; first += kPageRows) {
    checkpoint();
    const std::span page = codes.subspan(first, std::min(kPageRows, rows - first));
    column.decode(first, page.size(), page.data());
    require_intact(
        std::ranges::count(page, kNullCode) == column.pages()[first / kPageRows].null_count,
        "a page differs from its statistics");
  }
  require_intact(!column.sorted() || std::ranges::is_sorted(codes), "its rows are out of order");
  const CodeBook& book = column.book();
  for (uint64_t code = 2;
       book.kind == CodeBook::Kind::kBytes && book.ordered && code <= book.max_code; ++code) {
    require_intact(book.bytes(code - 1) < book.bytes(code), "its dictionary is out of order");
  }
  return buffer;
}

class Verifier {
 public:
  Verifier(const OlapTable& table, const OlapSegment& segment) : table_(table), stored_(segment) {}

  void run() {
    std::vector<PartId> parts;
    if (!passes(-1,
                [&] { parts = segment_.emplace(table_, stored_, CacheUse::kBypass).part_ids(); })) {
      return;
    }
    for (int column = 0; column < table_.column_count; ++column) {
      check_column(column);
    }
    const Segment cached(table_, stored_, CacheUse::kReadOnly);
    for (const PartId id : parts) {
      if (std::ranges::find(faulty_ids_, id.number) == faulty_ids_.end() ||
          id.kind >= PartKind::kStarTree) {
        passes(-1, [&] { check_part(id, cached); });
      }
    }
  }

 private:
  // Hands out the fault that `check` finds.
  template <typename Check>
  bool passes(int column, const Check& check) {
    std::string fault;
    try {
      check();
      return true;
    } catch (const Damage& damage) {
      fault = damage.what();
    } catch (const Error& error) {
      if (std::strcmp(error.state(), sqlstate::kDataCorrupted) != 0) {
        throw;
      }
      fault = error.what();
    }
    if (column >= 0) {
      faulty_ids_.push_back(table_.columns[column].id);
    }
    const std::array values{column < 0 ? OlapValue{} : word_value({}, column), bytes_value(fault)};
    OlapRows row{values.data(), values.size(), 1};
    ask(OLAP_REQUEST_ROWS, &row);
    return false;
  }

  void check_column(int position) {
    std::shared_ptr<const Column> column;
    Buffer codes;
    if (!passes(position, [&] {
          column = segment_->column(position);
          codes = decode_and_check(*column);
        })) {
      return;
    }
    for (const OlapIndexKind kind : kIndexKinds) {
      if ((segment_->summary().column(position).indexes & kind) != 0) {
        passes(position, [&] {
          check_index(*segment_, position, kind, {codes.as<uint64_t>(), column->row_count()},
                      column->book());
        });
      }
    }
  }

  // Reading a part checks its chunks' checksums.
  void check_part(PartId id, const Segment& cached) {
    const Part part = segment_->part(id.kind, id.number);
    require_intact(part.bytes == cached.part(id.kind, id.number).bytes,
                   "a file of the cache differs from the store; a restart empties the cache");
    if (id.kind == PartKind::kKeyIndex) {
      read_key_hashes(*segment_);
    } else if (id.kind == PartKind::kStarTree) {
      const StoredTree tree(*segment_, static_cast<int>(id.number));
      for (const TreeNode& node : tree.nodes(0, tree.node_count())) {
        const uint32_t records = tree.record_count();
        require_intact(node.begin <= node.end && node.end <= records && node.total < records &&
                           (node.child_count == 0 ||
                            uint64_t{node.first_child} + node.child_count <= tree.node_count()),
                       "a node of a star-tree is malformed");
      }
    }
  }

  const OlapTable& table_;
  const OlapSegment& stored_;
  std::optional<Segment> segment_;
  std::vector<uint32_t> faulty_ids_;  // of columns
};

}  // namespace
}  // namespace olap

OlapJob* olap_verify_start(const OlapTable* table, const OlapSegment* segment, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error,
                [&] { job = olap::make_job([=] { olap::Verifier(*table, *segment).run(); }); });
  return job;
}
