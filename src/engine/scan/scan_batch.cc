#include "engine/scan/scan_batch.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace olap {
namespace {

// A subset with at least one in this many of a run's rows decodes the run and gathers from it.
constexpr uint32_t kGatherRatio = 20;

uint32_t round_up_to_blocks(uint32_t rows) {
  return (rows + kBlockRows - 1) / kBlockRows * kBlockRows;
}

}  // namespace

ScanBatch::ScanBatch(BatchSource& source, const BatchRows& rows)
    : Batch(source.shapes, rows.count, source.arena, source.work->origin()),
      source_(source),
      rows_(rows),
      loaded_(source.arena.allocate<Loaded>(source.shapes.size())) {
  std::fill_n(loaded_, source.shapes.size(), Loaded{});
}

const BatchRows& ScanBatch::rows() {
  if (rows_.kind == BatchRows::Kind::kCounted) {
    rows_ = source_.cursor.resolve(size());
  } else if (whole_ != nullptr && rows_.list == nullptr) {
    rows_.list = gather_array(whole_->row_numbers(), positions_, arena());
  }
  return rows_;
}

const uint32_t* ScanBatch::row_numbers() {
  if (rows().list == nullptr) {
    auto* list = arena().allocate<uint32_t>(size());
    if (rows_.kind == BatchRows::Kind::kRun) {
      std::iota(list, list + size(), rows_.first);
    } else {
      list_bits(rows_.mask, rows_.first, list);
    }
    rows_.list = list;
  }
  return rows_.list;
}

// Holds all the rows, and may reach past the segment's last.
RowRange ScanBatch::span() {
  if (whole_ != nullptr) {
    return whole_->span();
  }
  if (rows().kind == BatchRows::Kind::kList) {
    return {rows_.list[0], rows_.list[size() - 1] + 1};
  }
  const auto masked = static_cast<uint32_t>(rows_.mask.size() * kWordRows);
  return {rows_.first, rows_.first + (rows_.kind == BatchRows::Kind::kRun ? size() : masked)};
}

template <typename Code>
const Code* ScanBatch::decode_masked(const ColumnReader& reader) {
  constexpr size_t kChunkWords = mask_words(kChunkRows);
  Code* codes = arena().allocate<Code>(size() + kMaskSlack);
  Code* next = codes;
  alignas(64) std::array<Code, kChunkRows> chunk;
  for (uint32_t word = 0; word < rows_.mask.size(); word += kChunkWords) {
    const ConstRowMask part =
        rows_.mask.subspan(word, std::min(kChunkWords, rows_.mask.size() - word));
    if (!is_clear(part)) {
      const auto count = static_cast<uint32_t>(part.size() * kWordRows);
      reader.decode(rows_.first + (word * kWordRows), count, chunk.data(), source_.counters);
      next += compress(chunk.data(), part, next);
    }
  }
  return codes;
}

template <typename Code>
const Code* ScanBatch::read(const ColumnReader& reader) {
  ScanCounters& counters = source_.counters;
  (source_.filtering ? counters.entries_in_filter : counters.entries_after_filter) += size();
  if (rows().kind == BatchRows::Kind::kMask) {
    return decode_masked<Code>(reader);
  }
  if (rows_.kind == BatchRows::Kind::kList) {
    Code* codes = arena().allocate<Code>(size());
    reader->fetch({rows_.list, size()}, codes);
    return codes;
  }
  const uint32_t lead = rows_.first % kBlockRows;
  Code* codes = arena().allocate<Code>(round_up_to_blocks(lead + size()));
  reader.decode(rows_.first - lead, lead + size(), codes, counters);
  return codes + lead;
}

// True if this is a subset that gets the column sooner from the whole batch than from the segment.
bool ScanBatch::gathers(int column) const {
  if (whole_ == nullptr) {
    return false;
  }
  if (whole_->loaded_[column].codes != nullptr) {
    return true;
  }
  if (whole_->whole_ != nullptr) {
    return 2 * size() >= whole_->size() && whole_->gathers(column);
  }
  return whole_->rows().kind != BatchRows::Kind::kList &&
         size() * kGatherRatio >= whole_->span().size();
}

template <typename Code>
const Code* ScanBatch::load(int column) {
  const void*& codes = loaded_[column].codes;
  if (codes == nullptr) {
    codes = gathers(column) ? gather_array(whole_->load<Code>(column), positions_, arena())
                            : read<Code>(source_.reader(column));
  }
  return static_cast<const Code*>(codes);
}

Vector ScanBatch::number_rows() {
  const int64_t base = source_.work->position() << 32;
  auto* numbers = arena().allocate<int64_t>(size());
  std::ranges::transform(std::span(row_numbers(), size()), numbers,
                         [base](uint32_t row) { return base + row; });
  return {.values = numbers};
}

Vector ScanBatch::values(int column) {
  Vector& values = loaded_[column].values;
  if (values.values == nullptr && column == source_.number_column) {
    values = number_rows();
  } else if (values.values == nullptr) {
    const ColumnReader& reader = source_.reader(column);
    const Shape& shape = shapes()[column];
    values = reader.wide()
                 ? reader->book().decode({load<uint64_t>(column), size()}, shape, arena())
                 : reader->book().decode({load<uint32_t>(column), size()}, shape, arena());
  }
  return values;
}

const CodeBook* ScanBatch::code_book(int column) {
  if (column == source_.number_column) {
    return nullptr;
  }
  const ColumnReader& reader = source_.reader(column);
  return reader.wide() ? nullptr : &reader->book();
}

std::shared_ptr<const CodeBook> ScanBatch::hold_code_book(int column) {
  return code_book(column) != nullptr ? source_.reader(column).hold_book() : nullptr;
}

const uint32_t* ScanBatch::codes(int column) {
  return load<uint32_t>(column);
}

std::optional<uint64_t> ScanBatch::sum_of_codes(int column) {
  if (whole_ != nullptr || loaded_[column].codes != nullptr ||
      rows().kind == BatchRows::Kind::kList) {
    return std::nullopt;
  }
  const ColumnReader& reader = source_.reader(column);
  const uint32_t count = span().size();
  const uint64_t* mask = rows_.kind == BatchRows::Kind::kMask ? rows_.mask.data() : nullptr;
  const std::optional<uint64_t> sum =
      reader->page_of(rows_.first).sum(rows_.first % kPageRows, count, mask, size());
  if (sum) {
    source_.counters.entries_after_filter += size();
    reader.count_bytes(rows_.first, count, source_.counters);
  }
  return sum;
}

WordRange ScanBatch::bounds(int column) {
  const Shape& shape = shapes()[column];
  if (shape.form == Form::kBytes || size() == 0 || column == source_.number_column) {
    return shape.range;
  }
  const ColumnReader& reader = source_.reader(column);
  const CodeBook& book = reader->book();
  if (!book.shape.same_form(shape)) {
    return shape.range;
  }
  const RowRange rows = span();
  CodeRange codes{book.max_code, kNullCode};
  for (uint32_t page = rows.begin / kPageRows; page <= (rows.end - 1) / kPageRows; ++page) {
    const PageStats& stats = reader->pages()[page];
    if (stats.max_code != kNullCode) {
      codes = {std::min(codes.first, stats.min_code), std::max(codes.last, stats.max_code)};
    }
  }
  return codes.last == kNullCode ? kNoWords
                                 : WordRange{book.word(codes.first), book.word(codes.last)};
}

ScanBatch& ScanBatch::subset(Positions positions) {
  const BatchRows rows{.kind = BatchRows::Kind::kList,
                       .count = static_cast<uint32_t>(positions.size())};
  auto& part = arena().create<ScanBatch>(source_, rows);
  part.whole_ = this;
  part.positions_ = positions;
  return part;
}

}  // namespace olap
