#include "engine/query/result_stream.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <vector>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// What the workers gather between two hand-overs: enough that waking them costs little.
constexpr int64_t kRoundBytes = int64_t{1} << 20;

// The rows that one worker has ready.
struct alignas(kCacheLineBytes) Output {
  std::vector<OlapValue> values;
  size_t rows = 0;
  Arena bytes;
  bool exhausted = false;

  // The batch's bytes are borrowed. Returns the size of what was added.
  size_t append(Batch& batch) {
    const size_t columns = batch.shapes().size();
    const size_t start = values.size();
    values.resize(start + batch.size() * columns);
    size_t size = batch.size() * std::max<size_t>(columns, 1) * sizeof(OlapValue);
    for (size_t column = 0; column < columns; ++column) {
      const Shape& shape = batch.shapes()[column];
      const Vector vector = batch.values(static_cast<int>(column));
      to_values(vector, shape, batch.size(), &values[start + column], columns);
      for (uint32_t row = 0; shape.form == Form::kBytes && row < batch.size(); ++row) {
        size += vector.bytes()[row].size();
      }
    }
    rows += batch.size();
    return size;
  }

  void own_bytes_from(size_t first_value) {
    for (OlapValue& value : std::span(values).subspan(first_value)) {
      if (value.kind == OLAP_VALUE_BYTES) {
        value.data = bytes.copy(bytes_of(value)).data();
      }
    }
  }
};

// Thrown by the worker that completes a limit, to stop those that are still looking for a row.
struct LimitReached : std::exception {};

class ResultStream {
 public:
  ResultStream(Operator& root, OlapLimit limit) : root_(root), to_skip_(limit.offset) {
    if (limit.count >= 0 && limit.count < WordRange{}.max - limit.offset) {
      missing_ = wanted_ = limit.offset + limit.count;
    }
  }

  void run(bool in_parallel) {
    std::vector<Output> outputs(root_.open());
    const int workers = static_cast<int>(outputs.size());
    if (!in_parallel || workers == 1) {
      for (int worker = 0; worker < workers; ++worker) {
        while (take_batch(worker, outputs[worker]) > 0) {
          hand_over(outputs[worker]);
        }
      }
      return;
    }
    while (wanted_ > 0 && !std::ranges::all_of(outputs, &Output::exhausted)) {
      gather_round(outputs);
      for (Output& output : outputs) {
        hand_over(output);
      }
    }
  }

 private:
  void gather_round(std::span<Output> outputs) {
    round_bytes_ = 0;
    try {
      run_parallel(static_cast<int>(outputs.size()),
                   [&](int worker) { gather(worker, outputs[worker]); });
    } catch (const LimitReached&) {
      return;
    }
  }

  // A worker's last batch stays valid until the next round, so its bytes are never copied.
  void gather(int worker, Output& output) {
    for (size_t borrowed_from = 0; round_bytes_ < kRoundBytes;) {
      output.own_bytes_from(borrowed_from);
      borrowed_from = output.values.size();
      const size_t rows_before = output.rows;
      const size_t size = take_batch(worker, output);
      if (size == 0) {
        return;
      }
      if ((missing_ -= static_cast<int64_t>(output.rows - rows_before)) == 0) {
        throw LimitReached();
      }
      round_bytes_ += static_cast<int64_t>(size);
    }
  }

  // Computes no row past the limit. Returns 0 if there is nothing more to take.
  size_t take_batch(int worker, Output& output) {
    Batch* batch = wanted_ > 0 && !output.exhausted ? root_.next(worker) : nullptr;
    const int64_t wanted = batch != nullptr ? wanted_.fetch_sub(batch->size()) : 0;
    if (wanted <= 0) {
      output.exhausted = true;
      return 0;
    }
    if (wanted < batch->size()) {
      auto* first = batch->arena().allocate<uint16_t>(wanted);
      std::iota(first, first + wanted, 0);
      batch = &batch->subset({first, first + wanted});
    }
    return output.append(*batch);
  }

  void hand_over(Output& output) {
    const size_t columns = root_.shapes().size();
    const size_t skipped = std::min<size_t>(to_skip_, output.rows);
    to_skip_ -= static_cast<int64_t>(skipped);
    OlapRows rows{output.values.data() + skipped * columns, static_cast<int>(columns),
                  output.rows - skipped};
    if (rows.row_count > 0) {
      ask(OLAP_REQUEST_ROWS, &rows);
    }
    output.values.clear();
    output.rows = 0;
    output.bytes.reset();
  }

  Operator& root_;
  int64_t to_skip_;
  std::atomic<int64_t> wanted_{WordRange{}.max};   // those to skip included
  std::atomic<int64_t> missing_{WordRange{}.max};  // those, and those that are being computed
  std::atomic<int64_t> round_bytes_{0};
};

}  // namespace

void stream_result(Operator& root, OlapLimit limit, bool in_parallel) {
  if (limit.count != 0) {
    ResultStream(root, limit).run(in_parallel);
  }
}

}  // namespace olap
