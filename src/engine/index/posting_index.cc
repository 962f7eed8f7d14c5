#include "engine/index/posting_index.h"

#include <algorithm>
#include <cstring>

#include "engine/runtime/job.h"
#include "engine/runtime/raw_bytes.h"
#include "engine/segment/part.h"

namespace olap {
namespace {

struct Header {
  uint32_t bins;
  uint32_t wide;
};

constexpr const char* kMalformed = "an index has a malformed directory";

}  // namespace

std::string write_posting_index(std::span<const CodeRange> bins,
                                std::span<const uint32_t> rows_before, const uint32_t* rows) {
  const bool wide = std::ranges::any_of(bins, [](CodeRange bin) { return bin.first != bin.last; });
  const Header header{static_cast<uint32_t>(bins.size()), wide ? 1U : 0U};
  std::string out;
  append_items<Header>(out, {&header, 1});
  for (const CodeRange& bin : bins) {
    append_items<uint64_t>(out, {&bin.first, 1});
  }
  for (const CodeRange& bin : bins.first(wide ? bins.size() : 0)) {
    append_items<uint64_t>(out, {&bin.last, 1});
  }
  append_items(out, rows_before);

  const size_t offsets_start = out.size();
  out.resize(offsets_start + rows_before.size_bytes());
  const size_t postings_start = out.size();
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    checkpoint();
    write_posting({rows + rows_before[bin], rows + rows_before[bin + 1]}, out);
    const auto end = static_cast<uint32_t>(out.size() - postings_start);
    std::memcpy(&out[offsets_start + ((bin + 1) * sizeof(end))], &end, sizeof(end));
  }
  return out;
}

PostingIndex::PostingIndex(std::string_view bytes, uint32_t row_count) : row_count_(row_count) {
  require_intact(bytes.size() >= sizeof(Header), kMalformed);
  const auto& header = *reinterpret_cast<const Header*>(bytes.data());
  const size_t bins = header.bins;
  const size_t codes = header.wide != 0 ? 2 * bins : bins;
  const size_t directory_bytes =
      sizeof(Header) + (codes * sizeof(uint64_t)) + (2 * (bins + 1) * sizeof(uint32_t));
  require_intact(bins <= row_count && directory_bytes <= bytes.size(), kMalformed);

  const auto* first_code = reinterpret_cast<const uint64_t*>(bytes.data() + sizeof(Header));
  first_codes_ = {first_code, bins};
  last_codes_ = {first_code + codes - bins, bins};
  rows_before_ = reinterpret_cast<const uint32_t*>(first_code + codes);
  offsets_ = rows_before_ + bins + 1;
  postings_ = bytes.substr(directory_bytes);
}

uint32_t PostingIndex::rows_of(uint32_t begin, uint32_t end) const {
  require_intact(rows_before_[begin] < rows_before_[end] && rows_before_[end] <= row_count_,
                 kMalformed);
  return rows_before_[end] - rows_before_[begin];
}

void PostingIndex::add(BinRun run, BinChoice& choice) const {
  // A boundary bin may have been added for the range before.
  if (run.begin >= run.end || (!choice.runs.empty() && run.begin < choice.runs.back().end)) {
    return;
  }
  const uint32_t rows = rows_of(run.begin, run.end);
  choice.runs.push_back(run);
  choice.bins += run.end - run.begin;
  choice.rows += rows;
  choice.boundary_rows += run.boundary ? rows : 0;
  require_intact(choice.rows <= row_count_, kMalformed);
}

BinChoice PostingIndex::choose(const CodeSet& codes) const {
  BinChoice choice;
  for (const CodeRange& range : codes.ranges()) {
    const auto begin = static_cast<uint32_t>(std::ranges::lower_bound(last_codes_, range.first) -
                                             last_codes_.begin());
    const auto end = static_cast<uint32_t>(std::ranges::upper_bound(first_codes_, range.last) -
                                           first_codes_.begin());
    if (begin >= end) {
      continue;
    }
    const uint32_t whole_begin = first_codes_[begin] < range.first ? begin + 1 : begin;
    const uint32_t whole_end = last_codes_[end - 1] > range.last ? end - 1 : end;
    add({begin, whole_begin, true}, choice);
    add({whole_begin, whole_end, false}, choice);
    add({whole_end, end, true}, choice);
  }
  return choice;
}

Posting PostingIndex::posting(uint32_t bin) const {
  const uint32_t start = offsets_[bin];
  const uint32_t end = offsets_[bin + 1];
  require_intact(start <= end && end <= postings_.size(), kMalformed);
  return {postings_.substr(start, end - start), rows_of(bin, bin + 1)};
}

}  // namespace olap
