#include "engine/index/term_index.h"

#include "engine/index/binary_search.h"
#include "engine/runtime/raw_bytes.h"
#include "engine/segment/part.h"

namespace olap {
namespace {

constexpr const char* kMalformed = "a term index has a malformed directory";

std::string_view slice(std::string_view bytes, const uint32_t* offsets, uint32_t number) {
  const uint32_t start = offsets[number];
  const uint32_t end = offsets[number + 1];
  require_intact(start <= end && end <= bytes.size(), kMalformed);
  return bytes.substr(start, end - start);
}

}  // namespace

void TermIndexWriter::add(std::string_view term, std::span<const uint32_t> rows) {
  text_ += term;
  write_posting(rows, postings_);
  text_offsets_.push_back(text_.size());
  rows_before_.push_back(rows_before_.back() + rows.size());
  posting_offsets_.push_back(postings_.size());
}

std::string TermIndexWriter::finish() && {
  const std::vector<uint32_t> header{static_cast<uint32_t>(rows_before_.size() - 1)};
  std::string front;
  for (const auto* numbers : {&header, &std::as_const(text_offsets_), &std::as_const(rows_before_),
                              &std::as_const(posting_offsets_)}) {
    append_items<uint32_t>(front, *numbers);
  }
  return std::move(postings_.insert(0, front += text_));
}

TermIndex::TermIndex(std::string_view bytes, uint32_t row_count) : row_count_(row_count) {
  require_intact(bytes.size() >= sizeof(uint32_t), kMalformed);
  const auto* numbers = reinterpret_cast<const uint32_t*>(bytes.data());
  const size_t entries = size_t{numbers[0]} + 1;
  const size_t directory_bytes = (1 + (3 * entries)) * sizeof(uint32_t);
  require_intact(directory_bytes <= bytes.size(), kMalformed);
  size_ = numbers[0];
  text_offsets_ = numbers + 1;
  rows_before_ = text_offsets_ + entries;
  posting_offsets_ = rows_before_ + entries;
  bytes.remove_prefix(directory_bytes);
  require_intact(text_offsets_[size_] <= bytes.size(), kMalformed);
  text_ = bytes.substr(0, text_offsets_[size_]);
  postings_ = bytes.substr(text_.size());
}

uint32_t TermIndex::lower_bound(std::string_view sought) const {
  return partition_point(size_, [&](uint32_t number) { return term(number) < sought; });
}

std::string_view TermIndex::term(uint32_t number) const {
  return slice(text_, text_offsets_, number);
}

uint32_t TermIndex::rows_of(uint32_t number) const {
  const uint32_t rows = rows_before_[number + 1] - rows_before_[number];
  require_intact(rows > 0 && rows <= row_count_, kMalformed);
  return rows;
}

Posting TermIndex::posting(uint32_t number) const {
  return {slice(postings_, posting_offsets_, number), rows_of(number)};
}

}  // namespace olap
