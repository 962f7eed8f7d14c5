#include "engine/join/spilled_join.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/expr/rows.h"

namespace olap {
namespace {

using Chunks = std::span<const SpilledRows::Chunk>;

class SpilledJoin final : public Join {
 public:
  SpilledJoin(std::unique_ptr<Operator> input, const OlapJoin& plan, std::unique_ptr<Side> side)
      : Join(std::move(input), plan, std::move(side)), spilled_input_(plan.input_columns) {}

  int open() override {
    std::vector<Shape> key_shapes;
    for (const ExpressionPtr& key : setup().keys) {
      key_shapes.push_back(key->shape());
    }
    run_parallel(input().open(), [&](int worker) {
      SpilledRows::Writer writer(spilled_input_, key_shapes);
      while (Batch* batch = input().next(worker)) {
        spill(*batch, key_shapes, writer);
      }
      writer.flush();
    });
    allowance_ = side_table_allowance();
    return 1;
  }

  Batch* next(int worker) override {
    while (worker == 0 && (slice_ || load_slice())) {
      checkpoint();
      if (Batch* joined = slice_->probe.next()) {
        return joined;
      }
      if (!slice_->input.empty()) {
        start_chunk();
      } else if (Batch* side_rows = slice_->matches.next()) {
        return side_rows;
      } else {
        slice_.reset();
      }
    }
    return nullptr;
  }

 private:
  struct Slice {
    Slice(const JoinSetup& setup, SideRows& rows, Chunks input)
        : table(setup.side.shapes(), rows),
          matches(setup, table),
          probe(setup, table, matches),
          input(input) {}

    SideTable table;
    SideMatches matches;
    Probe probe;
    Chunks input;  // that it has yet to see
    size_t rows_seen = 0;
  };

  void spill(Batch& batch, std::span<const Shape> key_shapes, SpilledRows::Writer& writer) const {
    const Rows rows(batch);
    const std::span<const Shape> shapes = setup().input_shapes;
    auto* vectors = rows.arena().allocate<Vector>(std::max(shapes.size(), key_shapes.size()));
    std::ranges::transform(setup().keys, vectors,
                           [&](const ExpressionPtr& key) { return key->evaluate(batch); });
    const OlapValue* keys = rows.tuples(vectors, key_shapes);
    for (int column = 0; column < std::ssize(shapes); ++column) {
      vectors[column] = batch.values(column);
    }
    const OlapValue* values = rows.tuples(vectors, shapes);
    for (size_t row = 0; row < rows.size(); ++row) {
      writer.add(keys + (row * key_shapes.size()), values + (row * shapes.size()));
    }
  }

  void start_partition() {
    side_left_ = setup().side.spilled()->chunks(next_partition_);
    partition_input_ = spilled_input_.chunks(next_partition_++);
    size_t rows = 1;
    for (const SpilledRows::Chunk& chunk : partition_input_) {
      rows += setup().yields.tracks_input() ? chunk.rows : 0;
    }
    matched_ = Buffer::zeroed(rows);
  }

  // False after the last partition's last.
  bool load_slice() {
    if (side_left_.empty()) {
      if (next_partition_ == SpilledRows::kPartitions) {
        return false;
      }
      start_partition();
    }
    SideRows rows(setup().side.shapes().size(), setup().keys.size());
    for (; !side_left_.empty() && rows.table_bytes() < allowance_;
         side_left_ = side_left_.subspan(1)) {
      checkpoint();
      arena_.reset();
      rows.append(setup().side.spilled()->read(side_left_.front(), arena_),
                  side_left_.front().rows);
    }
    slice_.emplace(setup(), rows, partition_input_);
    return true;
  }

  void start_chunk() {
    const SpilledRows::Chunk& chunk = slice_->input.front();
    const std::span<const Shape> shapes = setup().input_shapes;
    arena_.reset();
    const OlapValue* values = spilled_input_.read(chunk, arena_);
    auto* columns = arena_.allocate<Vector>(shapes.size());
    for (size_t column = 0; column < shapes.size(); ++column) {
      columns[column] =
          from_values(values + column, shapes.size(), shapes[column], chunk.rows, arena_);
    }
    slice_->probe.start(
        arena_.create<VectorBatch>(shapes, columns, chunk.rows, arena_),
        setup().yields.tracks_input() ? matched_.as<uint8_t>() + slice_->rows_seen : nullptr,
        side_left_.empty());
    slice_->rows_seen += chunk.rows;
    slice_->input = slice_->input.subspan(1);
  }

  SpilledRows spilled_input_;
  size_t allowance_ = 0;
  uint32_t next_partition_ = 0;
  Chunks partition_input_;
  Chunks side_left_;  // of this partition
  Buffer matched_;    // for each row of its input
  std::optional<Slice> slice_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<Join> make_spilled_join(std::unique_ptr<Operator> input, const OlapJoin& plan,
                                        std::unique_ptr<Side> side) {
  return std::make_unique<SpilledJoin>(std::move(input), plan, std::move(side));
}

}  // namespace olap
