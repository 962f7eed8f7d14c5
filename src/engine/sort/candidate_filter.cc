#include "engine/sort/candidate_filter.h"

#include <algorithm>
#include <utility>

#include "engine/sort/verdict_kernels.h"

namespace olap {
namespace {

uint8_t verdict_of(int order) {
  if (order == 0) {
    return verdict::kTied;
  }
  return order < 0 ? verdict::kBefore : verdict::kAfter;
}

// `equal` holds the words or codes that equal the pivot, unless that is NULL.
VerdictRule make_rule(const SortKey& key, const KeyValue& pivot, WordRange equal) {
  const int null_order = key.nulls_first() ? -1 : 1;
  if (pivot.is_null) {
    return {kNoWords, verdict_of(-null_order), verdict_of(-null_order), verdict::kTied};
  }
  const int above = key.descending() ? -1 : 1;
  return {equal, verdict_of(-above), verdict_of(above), verdict_of(null_order)};
}

// The rows of a batch, some of which may be ruled out already, and the verdict on each.
class Candidates {
 public:
  explicit Candidates(Batch& batch)
      : batch_(&batch),
        verdicts_(batch.arena().allocate<uint8_t>(batch.size())),
        counts_{0, batch.size()} {
    std::fill_n(verdicts_, batch.size(), verdict::kTied);
  }

  [[nodiscard]] Batch& batch() const { return *batch_; }
  [[nodiscard]] uint8_t* verdicts() const { return verdicts_; }
  [[nodiscard]] uint32_t before() const { return counts_.before; }
  [[nodiscard]] uint32_t tied() const { return counts_.tied; }

  void judge(const SortKey& key, const KeyValue& pivot) {
    const Vector vector = batch_->values(key.column());
    if (key.has_words()) {
      judge_words(words_of(key, vector), vector.nulls, batch_->size(),
                  make_rule(key, pivot, key.equal_words(pivot.word)), verdicts_);
      return;
    }
    for (uint32_t row = 0; row < batch_->size(); ++row) {
      if (verdicts_[row] == verdict::kTied) {
        const KeyValue value{vector.is_null(row), 0, vector.bytes()[row]};
        verdicts_[row] = verdict_of(key.compare(value, pivot));
      }
    }
  }

  // The value of a key that has words, in the tied row that comes at `place` among them.
  [[nodiscard]] KeyValue select(const SortKey& key, uint32_t place) const {
    const Vector vector = batch_->values(key.column());
    const int64_t* words = words_of(key, vector);
    auto* found = batch_->arena().allocate<int64_t>(batch_->size());
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch_->size(); ++row) {
      found[count] = words[row];
      count += verdicts_[row] == verdict::kTied && !vector.is_null(row) ? 1 : 0;
    }
    const uint32_t nulls_before = key.nulls_first() ? tied() - count : 0;
    if (place < nulls_before || place - nulls_before >= count) {
      return {.is_null = true};
    }
    place -= nulls_before;
    int64_t* chosen = found + (key.descending() ? count - 1 - place : place);
    std::nth_element(found, chosen, found + count);
    return {.word = *chosen};
  }

  // After judging. Decoding a whole vector is cheaper than picking most of its rows, so those that
  // are ruled out stay until few others are left.
  void count_and_thin() {
    constexpr uint32_t kSparseShare = 8;
    counts_ = count_verdicts(verdicts_, batch_->size());
    if (tied() > 0 && (before() + tied()) * kSparseShare < batch_->size()) {
      narrow();
    }
  }

  void rule_out_ties() {
    if (std::exchange(counts_.tied, 0) > 0) {
      std::replace(verdicts_, verdicts_ + batch_->size(), verdict::kTied, verdict::kAfter);
    }
  }

  // Drops the rows that are ruled out; some are not.
  Batch& narrow() {
    if (before() + tied() < batch_->size()) {
      const Positions kept = positions_of(verdicts_, batch_->size(), batch_->arena());
      std::ranges::transform(kept, verdicts_, [this](uint16_t row) { return verdicts_[row]; });
      batch_ = &batch_->subset(kept);
    }
    return *batch_;
  }

 private:
  [[nodiscard]] const int64_t* words_of(const SortKey& key, const Vector& vector) const {
    return to_words(vector, batch_->shapes()[key.column()], batch_->size(), batch_->arena());
  }

  Batch* batch_;
  uint8_t* verdicts_;
  VerdictCounts counts_;
};

}  // namespace

Batch* CandidateFilter::keep_before(Batch& batch, const char* cutoff) {
  Candidates candidates(batch);
  for (const SortKey& key : format_.keys()) {
    const KeyValue pivot = RowFormat::value_of(cutoff, key);
    const bool is_first = &key == format_.keys().data();
    if (!is_first || !judge_by_codes(batch, pivot, candidates.verdicts())) {
      candidates.judge(key, pivot);
    }
    candidates.count_and_thin();
    if (candidates.tied() == 0) {
      break;
    }
  }
  if (candidates.before() == 0) {
    return nullptr;
  }
  candidates.rule_out_ties();
  return &candidates.narrow();
}

Batch& CandidateFilter::keep_first(Batch& batch, uint32_t count) const {
  Candidates candidates(batch);
  for (const SortKey& key : format_.keys()) {
    if (!key.has_words() || candidates.before() + candidates.tied() <= count) {
      break;
    }
    candidates.judge(key, candidates.select(key, count - 1 - candidates.before()));
    candidates.count_and_thin();
  }
  return candidates.narrow();
}

// Judges a first key of bytes without decoding it. False if it has no sorted dictionary.
bool CandidateFilter::judge_by_codes(Batch& batch, const KeyValue& pivot, uint8_t* verdicts) {
  const SortKey& key = format_.keys().front();
  const CodeBook* book = key.has_words() ? nullptr : batch.code_book(key.column());
  if (book == nullptr || book->kind != CodeBook::Kind::kBytes || !book->ordered) {
    return false;
  }
  if (key.in_byte_order()) {
    const uint64_t code = book->lower_bound(pivot.bytes);
    const bool found = code <= book->max_code && book->bytes(code) == pivot.bytes;
    const WordRange equal{static_cast<int64_t>(code), static_cast<int64_t>(code) - (found ? 0 : 1)};
    judge_codes(batch.codes(key.column()), batch.size(), make_rule(key, pivot, equal), verdicts);
    return true;
  }
  if (batch.origin().id == 0 || batch.origin().expected_rows < book->max_code) {
    return false;
  }
  judge_by_memory(batch, *book, pivot, verdicts);
  return true;
}

// Collates each value that is ruled out only once.
void CandidateFilter::judge_by_memory(Batch& batch, const CodeBook& book, const KeyValue& pivot,
                                      uint8_t* verdicts) {
  if (std::exchange(origin_, batch.origin().id) != batch.origin().id) {
    ruled_out_ = Buffer::zeroed(book.max_code + 1);
  }
  const SortKey& key = format_.keys().front();
  const uint32_t* codes = batch.codes(key.column());
  auto* ruled_out = ruled_out_.as<uint8_t>();
  for (uint32_t row = 0; row < batch.size(); ++row) {
    const uint32_t code = codes[row];
    if (ruled_out[code] != 0) {
      verdicts[row] = verdict::kAfter;
    } else {
      verdicts[row] = verdict_of(key.compare({code == kNullCode, 0, book.bytes(code)}, pivot));
      ruled_out[code] = verdicts[row] == verdict::kAfter ? 1 : 0;
    }
  }
}

}  // namespace olap
