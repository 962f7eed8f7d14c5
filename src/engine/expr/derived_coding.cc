#include "engine/expr/derived_coding.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/expr/book_coding.h"
#include "engine/expr/host_function.h"

namespace olap {
namespace {

// The dictionary of the only key, if it has one.
const CodeBook* dictionary_of(std::span<const CodedKey> keys) {
  const auto* coding = dynamic_cast<const BookCoding*>(keys[0].coding.get());
  const bool has_one =
      keys.size() == 1 && coding != nullptr && coding->book().kind == CodeBook::Kind::kBytes;
  return has_one ? &coding->book() : nullptr;
}

// What the function sees: the keys of some numbers.
class KeyBatch final : public Batch {
 public:
  KeyBatch(std::span<const Shape> shapes, std::span<const CodedKey> keys,
           std::span<const uint32_t> numbers, Arena& arena)
      : Batch(shapes, numbers.size(), arena),
        keys_(keys),
        numbers_(numbers),
        vectors_(Rows(keys.size(), arena).generate<Vector>([](uint32_t) { return Vector{}; })) {}

  Vector values(int column) override {
    const auto key = std::ranges::find(keys_, column, &CodedKey::column);
    Vector& vector = vectors_[key - keys_.begin()];
    if (vector.values == nullptr) {
      const uint32_t count = key->coding->size();
      const auto own = [&](uint32_t row) { return numbers_[row] / key->stride % count; };
      const uint32_t* numbers =
          keys_.size() == 1 ? numbers_.data() : Rows(*this).generate<uint32_t>(own);
      vector = key->coding->decode({numbers, size()}, arena());
    }
    return vector;
  }

  [[nodiscard]] std::optional<TextRun> text_run() const {
    const CodeBook* book = dictionary_of(keys_);
    const uint32_t first = numbers_.front();
    uint32_t gaps = 0;
    for (uint32_t expected = first; const uint32_t number : numbers_) {
      gaps |= number - expected++;
    }
    if (book == nullptr || first == kNullCode || gaps != 0) {
      return std::nullopt;
    }
    return TextRun{book->text, book->offsets + first, size()};
  }

 private:
  std::span<const CodedKey> keys_;
  std::span<const uint32_t> numbers_;
  Vector* vectors_;
};

// Splits entries of a sorted dictionary until each part shares a prefix that settles the function.
struct PrefixSearch {
  static constexpr uint32_t kShortestPart = 8;

  const Node& function;
  TextRun entries;
  uint16_t* starts;
  size_t count = 0;

  void split(uint32_t begin, uint32_t end) {
    const std::string_view first = entries[begin];
    const std::string_view prefix(first.begin(),
                                  std::ranges::mismatch(first, entries[end - 1]).in1);
    if (function.is_settled_by(prefix)) {
      starts[count++] = begin;
    } else if (end - begin > kShortestPart) {
      split(begin, std::midpoint(begin, end));
      split(std::midpoint(begin, end), end);
    } else {
      std::iota(starts + count, starts + count + (end - begin), begin);
      count += end - begin;
    }
  }
};

}  // namespace

DerivedCoding::DerivedCoding(std::vector<CodedKey> keys, NodePtr function, uint64_t origin,
                             bool may_sweep)
    : keys_(std::move(keys)),
      function_(std::move(function)),
      origin_(origin),
      may_sweep_(may_sweep) {
  for (CodedKey& key : keys_) {
    key.stride = size_;
    size_ *= key.coding->size();
    is_universal_ = is_universal_ && key.coding->is_universal();
    shapes_.resize(std::max<size_t>(shapes_.size(), key.column + 1));
    shapes_[key.column] = key.shape;
  }
  // Number 0 of a column is NULL.
  first_ = may_sweep && !keys_[0].shape.nullable && size_ > 1 ? 1 : 0;
}

bool DerivedCoding::serves(std::span<const CodedKey> keys, uint64_t origin) const {
  return is_universal_ ? std::ranges::equal(keys, keys_, {}, &CodedKey::coding, &CodedKey::coding)
                       : origin == origin_;
}

const uint32_t* DerivedCoding::encode(Batch& batch) const {
  const uint32_t* numbers = keys_[0].coding->encode(batch);
  for (const CodedKey& key : std::span(keys_).subspan(1)) {
    numbers = Rows(batch).generate<uint32_t>(
        [numbers, own = key.coding->encode(batch), stride = key.stride](uint32_t row) {
          return numbers[row] + own[row] * stride;
        });
  }
  return numbers;
}

Vector DerivedCoding::decode(std::span<const uint32_t> numbers, Arena& arena) const {
  KeyBatch batch(shapes_, keys_, numbers, arena);
  return function_->evaluate(batch);
}

Truth DerivedCoding::decide(std::span<const uint32_t> numbers, Arena& arena) const {
  KeyBatch batch(shapes_, keys_, numbers, arena);
  return function_->truth(batch);
}

Positions DerivedCoding::changes(std::span<const uint32_t> run, Arena& arena) const {
  const Rows rows(run.size(), arena);
  const CodeBook* book = dictionary_of(keys_);
  if (book == nullptr || !book->ordered || !function_->traits().reads_prefix) {
    return rows.positions(rows.flags(true));
  }
  // The entry of NULL is empty, and an empty prefix settles nothing.
  PrefixSearch search{*function_,
                      {book->text, book->offsets + run.front(), rows.size()},
                      rows.allocate<uint16_t>()};
  search.split(0, rows.size());
  return {search.starts, search.count};
}

ValueTable* DerivedCoding::table(Batch& batch) {
  if (!has_table_.done()) {
    const uint64_t seen = rows_seen_ += batch.size();
    const uint64_t expected = std::max(batch.origin().expected_rows, seen);
    // Computing a number in order costs a fraction of computing a row, whose bytes lie anywhere.
    // Keeping it costs next to nothing for a boolean, and more than that for text.
    const bool is_boolean = shape().type == OLAP_BOOL;
    const uint64_t rows_to_sweep = shape().form == Form::kBytes ? uint64_t{size_} * 4 : size_ / 2;
    const uint64_t rows_to_start = size_ / (is_boolean || !may_sweep_ ? 256 : 16);
    if (seen < rows_to_start || (may_sweep_ && expected < rows_to_sweep)) {
      return nullptr;
    }
    has_table_.run([&] { table_ = make_value_table(*this, may_sweep_); });
  }
  return table_.get();
}

CodingPtr DerivedCoding::compacted(Batch& batch) {
  // An array of this many groups is fast enough as it is.
  constexpr uint32_t kSmallSize = 256;
  has_compact_.run([&] {
    if (may_sweep_ && size_ > kSmallSize && batch.origin().expected_rows >= size_ / 2 &&
        cache_may_hold(size_ * sizeof(uint16_t))) {
      compact_.emplace(*this);
    }
  });
  return compact_ && compact_->prepare() ? CodingPtr(shared_from_this(), &*compact_) : nullptr;
}

std::optional<TextRun> dictionary_run(const Node& node, const Batch& batch) {
  const auto* keys = dynamic_cast<const KeyBatch*>(&batch);
  return keys != nullptr && node.as_input() ? keys->text_run() : std::nullopt;
}

}  // namespace olap
