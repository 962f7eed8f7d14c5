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
constexpr int64_t kRoundBytes = int64_t{4} << 20;

size_t total_size(std::span<const std::string_view> texts) {
  return std::transform_reduce(texts.begin(), texts.end(), size_t{0}, std::plus(),
                               [](std::string_view text) { return text.size(); });
}

// The rows that one worker has ready.
struct alignas(kCacheLineBytes) Output {
  std::vector<OlapValue> values;
  size_t rows = 0;
  Arena bytes;
  bool exhausted = false;

  // Returns the size of what was added. Texts lie scattered over their dictionaries, and copying
  // them overlaps the cache misses that the backend would take one by one. A batch that fills a
  // round by itself stays valid until the next, and is borrowed.
  size_t append(Batch& batch) {
    const std::span<const Shape> shapes = batch.shapes();
    const size_t size = size_of(batch);
    const size_t start = values.size();
    values.resize(start + batch.size() * shapes.size());
    for (size_t column = 0; column < shapes.size(); ++column) {
      Vector vector = batch.values(static_cast<int>(column));
      if (shapes[column].form == Form::kBytes && size < kRoundBytes) {
        vector.values = copy({vector.bytes(), batch.size()}, batch.arena());
      }
      to_values(vector, shapes[column], batch.size(), &values[start + column], shapes.size());
    }
    rows += batch.size();
    return size;
  }

  static size_t size_of(Batch& batch) {
    size_t size = batch.size() * std::max<size_t>(batch.shapes().size(), 1) * sizeof(OlapValue);
    for (int column = 0; column < std::ssize(batch.shapes()); ++column) {
      if (batch.shapes()[column].form == Form::kBytes) {
        size += total_size({batch.values(column).bytes(), batch.size()});
      }
    }
    return size;
  }

  const std::string_view* copy(std::span<const std::string_view> texts, Arena& scratch) {
    constexpr size_t kRowsAhead = 32;
    auto* copies = scratch.allocate<std::string_view>(texts.size());
    char* next = bytes.allocate_text(total_size(texts));
    for (size_t row = 0; row < texts.size(); ++row) {
      const std::string_view ahead = texts[std::min(row + kRowsAhead, texts.size() - 1)];
      __builtin_prefetch(ahead.data());
      __builtin_prefetch(ahead.data() + ahead.size());
      copies[row] = {next, texts[row].size()};
      next = std::ranges::copy(texts[row], next).out;
    }
    return copies;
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

  void gather(int worker, Output& output) {
    while (round_bytes_ < kRoundBytes) {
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
