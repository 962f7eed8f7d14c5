#include "engine/verify/index_checks.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/index/bloom.h"
#include "engine/index/posting_index.h"
#include "engine/index/term_index.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/write/term_lists.h"

namespace olap {
namespace {

constexpr const char* kWrongRows = "an index does not match its values";

std::vector<uint32_t> rows_in(const Posting& posting, uint32_t row_count) {
  std::vector<uint32_t> rows;
  checkpoint();
  posting.collect({0, row_count}, rows);
  require_intact(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end() &&
                     posting.count({0, row_count}) == rows.size(),
                 kWrongRows);
  return rows;
}

void check_bins(const PostingIndex& index, std::span<const uint64_t> codes) {
  size_t listed = 0;
  for (uint32_t bin = 0; bin < index.bin_count(); ++bin) {
    const CodeRange own = index.codes_of(bin);
    require_intact(bin == 0 || index.codes_of(bin - 1).last < own.first, kWrongRows);
    for (const uint32_t row : rows_in(index.posting(bin), codes.size())) {
      require_intact(codes[row] >= own.first && codes[row] <= own.last, kWrongRows);
      ++listed;
    }
  }
  require_intact(listed == codes.size(), kWrongRows);
}

void check_bloom(const Bloom& bloom, std::span<const uint64_t> codes, const CodeBook& book) {
  for_each_index(codes.size(), [&](uint32_t row) {
    const uint64_t code = codes[row];
    if (code != kNullCode) {
      const uint64_t hash = bloom_hash(book, code);
      require_intact((bloom.probe(hash) >> bloom.zone_of(row) & 1) != 0, kWrongRows);
    }
  });
}

// Which rows have no known terms depends on the memory that a build had, so those are left out.
void check_terms(const TermIndex& stored, const TermIndex& rebuilt, uint32_t row_count) {
  std::vector<bool> unknown(row_count);
  const auto known_rows = [&](const TermIndex& index, std::string_view term) {
    const uint32_t number = index.lower_bound(term);
    std::vector<uint32_t> rows;
    if (number < index.size() && index.term(number) == term) {
      rows = rows_in(index.posting(number), row_count);
    }
    std::erase_if(rows, [&](uint32_t row) { return unknown[row]; });
    return rows;
  };
  for (const TermIndex* index : {&stored, &rebuilt}) {
    for (const uint32_t row : known_rows(*index, "")) {
      unknown[row] = true;
    }
  }
  for (const TermIndex* index : {&stored, &rebuilt}) {
    for (uint32_t number = 0; number < index->size(); ++number) {
      const std::string_view term = index->term(number);
      require_intact((number == 0 || index->term(number - 1) < term) &&
                         known_rows(stored, term) == known_rows(rebuilt, term),
                     kWrongRows);
    }
  }
}

}  // namespace

void check_index(const Segment& segment, int column, OlapIndexKind kind,
                 std::span<const uint64_t> codes, const CodeBook& book) {
  const OlapColumn& definition = segment.summary().table().columns[column];
  const Part part = segment.part(part_kind_of(kind), definition.id);
  const uint32_t rows = segment.row_count();
  if (kind == OLAP_INDEX_BLOOM) {
    check_bloom({part.bytes, rows}, codes, book);
  } else if ((unsigned{kind} & OLAP_VALUE_INDEXES) != 0) {
    check_bins({part.bytes, rows}, codes);
  } else if ((definition.indexes & kind) != 0 &&
             definition.term_version == segment.summary().column(column).term_version) {
    const std::string rebuilt =
        build_term_index(column, kind, codes, book) + std::string(kSimdPadding, '\0');
    check_terms({part.bytes, rows}, {rebuilt, rows}, rows);
  }
}

}  // namespace olap
