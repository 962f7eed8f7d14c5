// A column's part is these sections, each at a multiple of 64 bytes:
//
//   ColumnHeader
//   PageStats of each page
//   uint32 count of runs of each page
//   each page's bytes
//   kNumbers: int64 of each code from 0     kBytes: uint32 offsets of codes 0 to max_code + 1; text
#include "engine/segment/column.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/abi/segment.h"
#include "engine/runtime/job.h"
#include "engine/segment/summary.h"

namespace olap {
namespace {

struct ColumnHeader {
  uint32_t row_count;
  uint8_t type;
  uint8_t form;
  uint8_t scale;
  uint8_t kind;
  uint64_t max_code;
  double divisor;
  int64_t base;
  uint64_t step;
  uint32_t ordered;
  uint32_t sorted;
};
static_assert(sizeof(ColumnHeader) == 48 && sizeof(PageStats) == 24, "segments store these");

uint32_t pages_for(uint32_t rows) {
  return (rows + kPageRows - 1) / kPageRows;
}

uint32_t rows_of_page(uint32_t page, uint32_t row_count) {
  return std::min(kPageRows, row_count - page * kPageRows);
}

// Unlike std::is_sorted this has no early exit, and so is vectorised.
template <typename T, typename InOrder>
bool all_neighbours(std::span<const T> items, InOrder in_order) {
  uint32_t faults = 0;
  for (size_t i = 1; i < items.size(); ++i) {
    faults |= in_order(items[i - 1], items[i]) ? 0 : 1;
  }
  return faults == 0;
}

void read_bytes_book(Sections& sections, CodeBook& book) {
  const auto offsets = sections.take<uint32_t>(book.max_code + 2);
  require_intact(offsets[0] == 0 && offsets[1] == 0 && all_neighbours(offsets, std::less_equal{}),
                 "its dictionary's offsets are out of order");
  const auto is_uuid = [](uint32_t start, uint32_t end) { return end - start == kUuidBytes; };
  require_intact(book.shape.type != OLAP_UUID || all_neighbours(offsets.subspan(1), is_uuid),
                 "a uuid has the wrong size");
  book.offsets = offsets.data();
  book.text = sections.take<char>(offsets.back()).data();
  book.shape.max_distinct = book.max_code;
  uint32_t max_length = 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    max_length = std::max(max_length, offsets[i] - offsets[i - 1]);
  }
  book.shape.max_length = max_length;
}

bool has_valid_scales(const CodeBook& book) {
  return book.numbers != nullptr &&
         std::all_of(book.numbers, book.numbers + book.max_code + 1,
                     [&](int64_t word) { return (word & kDisplayScaleMask) <= book.shape.scale; });
}

// Words rise with codes, so the first and last bound them all.
void read_number_book(Sections& sections, CodeBook& book) {
  require_intact(book.ordered, "its numbers are not in order");
  if (book.kind == CodeBook::Kind::kNumbers) {
    const auto numbers = sections.take<int64_t>(book.max_code + 1);
    require_intact(book.divisor == 0 && all_neighbours(numbers.subspan(1), std::less{}),
                   "its dictionary is not in order");
    book.numbers = numbers.data();
  }
  require_intact(book.shape.form != Form::kMixedDecimal || has_valid_scales(book),
                 "a numeric has too many digits");
  book.shape.range = kNoWords;
  if (book.max_code == 0) {
    return;
  }
  const uint64_t room = std::numeric_limits<int64_t>::max() - static_cast<uint64_t>(book.base);
  require_intact(book.kind == CodeBook::Kind::kNumbers || book.max_code - 1 <= room / book.step,
                 "its numbers overflow");
  if (book.divisor == CodeBook::kSingleBits) {
    const auto last = static_cast<int64_t>(book.base + (book.max_code - 1) * book.step);
    require_intact(book.base >= single_to_number(-std::numeric_limits<float>::infinity()) &&
                       last <= single_to_number(std::numeric_limits<float>::infinity()) + 1,
                   "its floats are not valid");
  }
  book.shape.range = {book.word(1), book.word(book.max_code)};
}

bool has_valid_divisor(const CodeBook& book) {
  return book.divisor == 0 || (book.shape.form == Form::kFloat &&
                               (book.divisor >= 1 || book.divisor == CodeBook::kSingleBits));
}

CodeBook read_book(const ColumnHeader& header, Sections& sections) {
  require_intact(header.type >= OLAP_BOOL && header.type <= OLAP_OPAQUE, "its type is unknown");
  CodeBook book{.shape = {static_cast<OlapType>(header.type), Form{header.form}, header.scale},
                .kind = CodeBook::Kind{header.kind},
                .max_code = header.max_code,
                .ordered = header.ordered != 0,
                .divisor = header.divisor,
                .base = header.base,
                .step = header.step};
  const bool is_bytes = book.kind == CodeBook::Kind::kBytes;
  const uint64_t most_codes =
      book.kind == CodeBook::Kind::kLinear ? kUnknownCount - 1 : header.row_count;
  require_intact(book.kind <= CodeBook::Kind::kBytes &&
                     is_bytes == (book.shape.form == Form::kBytes) && book.step > 0 &&
                     book.max_code <= most_codes && has_valid_divisor(book),
                 "its code book is not valid");
  if (is_bytes) {
    read_bytes_book(sections, book);
  } else {
    read_number_book(sections, book);
  }
  return book;
}

template <typename T>
std::string_view bytes_of_array(const T* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

std::array<std::string_view, 2> dictionary_sections(const CodeBook& book) {
  if (book.kind == CodeBook::Kind::kBytes) {
    return {bytes_of_array(book.offsets, book.max_code + 2),
            bytes_of_array(book.text, book.offsets[book.max_code + 1])};
  }
  return {bytes_of_array(book.numbers, book.numbers != nullptr ? book.max_code + 1 : 0)};
}

// Writes a column's sections, page by page.
class ColumnEncoder {
 public:
  ColumnEncoder(const CodeBook& book, uint32_t row_count, size_t most_page_bytes)
      : book_(&book),
        row_count_(row_count),
        runs_at_(kStatsAt + align_section(pages_for(row_count) * sizeof(PageStats))),
        size_(runs_at_ + align_section(pages_for(row_count) * sizeof(uint32_t))),
        dictionary_(dictionary_sections(book)),
        buffer_(size_ + most_page_bytes + align_section(dictionary_[0].size()) +
                align_section(dictionary_[1].size())) {
    std::memset(buffer_.data(), 0, size_);
  }

  // Returns where the page's bytes go.
  char* add_page(uint32_t page, const PagePlan& plan) {
    reinterpret_cast<PageStats*>(buffer_.data() + kStatsAt)[page] = plan.stats;
    reinterpret_cast<uint32_t*>(buffer_.data() + runs_at_)[page] = plan.run_count;
    return buffer_.data() + std::exchange(size_, size_ + plan.stats.encoded_bytes);
  }

  Part finish(bool sorted) {
    *buffer_.as<ColumnHeader>() = {.row_count = row_count_,
                                   .type = static_cast<uint8_t>(book_->shape.type),
                                   .form = static_cast<uint8_t>(book_->shape.form),
                                   .scale = book_->shape.scale,
                                   .kind = static_cast<uint8_t>(book_->kind),
                                   .max_code = book_->max_code,
                                   .divisor = book_->divisor,
                                   .base = book_->base,
                                   .step = book_->step,
                                   .ordered = book_->ordered ? 1U : 0U,
                                   .sorted = sorted ? 1U : 0U};
    for (const std::string_view section : dictionary_) {
      char* end = std::ranges::copy(section, buffer_.data() + size_).out;
      size_ += align_section(section.size());
      std::fill(end, buffer_.data() + size_, 0);
    }
    Part part = make_part(std::move(buffer_));
    part.bytes = part.bytes.substr(0, size_);
    return part;
  }

 private:
  static constexpr size_t kStatsAt = align_section(sizeof(ColumnHeader));

  const CodeBook* book_;
  uint32_t row_count_;
  size_t runs_at_;
  size_t size_;
  std::array<std::string_view, 2> dictionary_;
  Buffer buffer_;
};

}  // namespace

Column::Column(Part part) : part_(std::move(part)) {
  Sections sections(part_.bytes);
  const ColumnHeader& header = sections.take<ColumnHeader>(1)[0];
  require_intact(header.row_count > 0 && header.row_count <= kMaxSegmentRows,
                 "its count of rows is not valid");
  row_count_ = header.row_count;
  sorted_ = header.sorted != 0;
  stats_ = sections.take<PageStats>(pages_for(row_count_));
  const auto run_counts = sections.take<uint32_t>(stats_.size());
  pages_.reserve(stats_.size());
  for (uint32_t page = 0; page < stats_.size(); ++page) {
    const PageStats& stats = stats_[page];
    require_intact(stats.max_code <= header.max_code, "a page has codes that its book lacks");
    pages_.emplace_back(PagePlan{stats, run_counts[page]}, rows_of_page(page, row_count_),
                        sections.take<char>(stats.encoded_bytes).data());
    null_count_ += stats.null_count;
  }
  book_ = read_book(header, sections);
  book_.shape.nullable = null_count_ > 0;
}

uint32_t Column::encodings() const {
  uint32_t used = 0;
  if (book_.kind != CodeBook::Kind::kLinear) {
    used = book_.ordered ? OLAP_USES_DICTIONARY : OLAP_USES_RAW;
  } else if (book_.divisor > 0 || book_.shape.type == OLAP_NUMERIC) {
    used = OLAP_USES_SCALED;
  }
  for (size_t page = 0; page < pages_.size(); ++page) {
    if (stats_[page].encoded_bytes == 0) {
      used |= OLAP_USES_CONSTANT;
    } else {
      used |= pages_[page].run_count() > 0 ? OLAP_USES_RUN_LENGTH : OLAP_USES_BIT_PACKED;
    }
  }
  return used;
}

void Column::decode(uint32_t first_row, uint32_t count, uint32_t* out) const {
  pages_[first_row / kPageRows].decode(first_row % kPageRows, count, out);
}

void Column::decode(uint32_t first_row, uint32_t count, uint64_t* out) const {
  pages_[first_row / kPageRows].decode(first_row % kPageRows, count, out);
}

// A row past the end, as a damaged index may give, reads some other row.
template <typename Code>
void Column::fetch_codes(std::span<const uint32_t> rows, Code* out) const {
  constexpr size_t kPrefetchedRows = 64;
  // Rows that lie closer together than this share their cache lines.
  constexpr size_t kSparseGap = 32;
  const bool sparse = rows.size() > 1 && rows.back() - rows.front() > rows.size() * kSparseGap;
  for (size_t done = 0; done < rows.size();) {
    const size_t end = sparse ? std::min(rows.size(), done + kPrefetchedRows) : rows.size();
    for (size_t i = done; sparse && i < end; ++i) {
      const uint32_t row = std::min(rows[i], row_count_ - 1);
      pages_[row / kPageRows].prefetch(row % kPageRows);
    }
    while (done < end) {
      const Page& page = pages_[std::min(rows[done], row_count_ - 1) / kPageRows];
      done += page.fetch(rows.subspan(done, end - done), out + done);
    }
  }
}

void Column::fetch(std::span<const uint32_t> rows, uint32_t* out) const {
  fetch_codes(rows, out);
}

void Column::fetch(std::span<const uint32_t> rows, uint64_t* out) const {
  fetch_codes(rows, out);
}

uint64_t Column::code_at(uint32_t row) const {
  uint64_t code = 0;
  fetch_codes({&row, 1}, &code);
  return code;
}

Part encode_column(const CodeBook& book, uint32_t row_count, const CodeSource& source) {
  ColumnEncoder encoder(book, row_count, max_page_bytes(row_count, book.max_code));
  const Buffer scratch(rows_of_page(0, row_count) * sizeof(uint64_t));
  bool sorted = true;
  uint64_t last_code = kNullCode;
  for (uint32_t page = 0; page < pages_for(row_count); ++page) {
    checkpoint();
    const std::span codes(scratch.as<uint64_t>(), rows_of_page(page, row_count));
    source(page * kPageRows, codes);
    sorted = sorted && last_code <= codes.front() && std::ranges::is_sorted(codes);
    last_code = codes.back();
    const PagePlan plan = plan_page(codes);
    encode_page(codes, plan, encoder.add_page(page, plan));
  }
  return encoder.finish(sorted);
}

Part encode_column(const CodeBook& book, std::span<const uint64_t> codes) {
  return encode_column(book, codes.size(), [codes](uint32_t first_row, std::span<uint64_t> out) {
    std::ranges::copy(codes.subspan(first_row, out.size()), out.begin());
  });
}

Part encode_constant_column(OlapType type, const OlapValue& value, uint32_t row_count) {
  const bool is_null = value.kind == OLAP_VALUE_NULL;
  CodeBook book{.shape = shape_of(type, value), .max_code = is_null ? 0U : 1U};
  const std::array<uint32_t, 3> offsets{0, 0, value.size};
  if (book.shape.form == Form::kBytes) {
    book.kind = CodeBook::Kind::kBytes;
    book.offsets = offsets.data();
    book.text = is_null ? "" : value.data;
  } else {
    book.base = book.shape.range.min;
  }
  ColumnEncoder encoder(book, row_count, 0);
  for (uint32_t page = 0; page < pages_for(row_count); ++page) {
    const uint32_t null_count = is_null ? rows_of_page(page, row_count) : 0;
    encoder.add_page(page, {{book.max_code, book.max_code, null_count, 0}, 0});
  }
  return encoder.finish(true);
}

}  // namespace olap
