// The format `csv`: each message is one line, whose quoted fields may hold line ends.
#include <algorithm>

#include "engine/decode/decoder.h"
#include "engine/decode/number_text.h"

namespace olap {
namespace {

constexpr size_t kNowhere = SIZE_MAX;
constexpr std::string_view kCommonDelimiters = ",;\t|";

struct Cell {
  std::string_view text;
  bool quoted = false;
};

// Quotes count only around a whole cell, so `5" disk` keeps its own.
class LineSplitter {
 public:
  LineSplitter(std::string_view line, char delimiter, Arena& arena)
      : rest_(line), delimiter_(delimiter), arena_(&arena) {}

  [[nodiscard]] bool at_end() const { return ended_; }

  Cell next() {
    const size_t start = skip_spaces(0);
    const Cell cell =
        start < rest_.size() && rest_[start] == '"' ? read_quoted(start + 1) : read_plain();
    ended_ = rest_.empty();
    if (!ended_ && rest_[0] != delimiter_) {
      throw BadMessage(rest_[0] == '\n' || rest_[0] == '\r'
                           ? "the message has more than one line"
                           : "text follows a closing quote; check the option csv_delimiter");
    }
    rest_.remove_prefix(ended_ ? 0 : 1);
    return cell;
  }

 private:
  [[nodiscard]] size_t skip_spaces(size_t at) const {
    while (at < rest_.size() && rest_[at] == ' ' && delimiter_ != ' ') {
      ++at;
    }
    return at;
  }

  Cell read_plain() {
    size_t size = 0;
    while (size < rest_.size() && rest_[size] != delimiter_ && rest_[size] != '\n' &&
           rest_[size] != '\r') {
      ++size;
    }
    const Cell cell{.text = rest_.substr(0, size)};
    rest_.remove_prefix(size);
    return cell;
  }

  Cell read_quoted(size_t start) {
    std::string unescaped;
    for (;;) {
      const size_t quote = rest_.find('"', start);
      if (quote == std::string_view::npos) {
        throw BadMessage("a quoted field does not end");
      }
      const std::string_view piece = rest_.substr(start, quote - start);
      if (!rest_.substr(quote + 1).starts_with('"')) {
        rest_.remove_prefix(skip_spaces(quote + 1));
        return {unescaped.empty() ? piece : arena_->copy(unescaped += piece), true};
      }
      (unescaped += piece) += '"';
      start = quote + 2;
    }
  }

  std::string_view rest_;
  char delimiter_;
  Arena* arena_;
  bool ended_ = false;
};

std::string_view trim_line_ends(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("\r\n"), line.size()));
  return line.substr(0, line.find_last_not_of("\r\n") + 1);
}

// Digits for a time are a count since 1970, as a JSON number is, unless they can be YYYYMMDD. The
// other kinds only save time.
Field::Kind kind_for(std::string_view text, const FieldConverter& converter) {
  const OlapType type = converter.column().type;
  if (type == OLAP_BOOL && (text == "t" || text == "f" || text == "true" || text == "false")) {
    return Field::kBool;
  }
  const bool may_be_epoch =
      converter.is_time() && text.size() != std::string_view("YYYYMMDD").size();
  const bool reads_numbers = type == OLAP_FLOAT32 || type == OLAP_FLOAT64 || may_be_epoch;
  return reads_numbers && NumberText::parse(text) ? Field::kNumber : Field::kString;
}

class CsvDecoder final : public OlapDecoder {
 public:
  explicit CsvDecoder(const OlapDecoderOptions& options)
      : OlapDecoder(options, nullptr),
        delimiter_(options.csv.delimiter),
        null_text_(options.csv.null_text),
        names_(options.csv.names, options.csv.names + options.csv.name_count) {
    for (const Column& column : columns()) {
      if (column.source == kField && options.csv.name_count == 0 &&
          std::ranges::find(names_, column.paths[0][0]) == names_.end()) {
        names_.push_back(column.paths[0][0]);
      }
      positions_.push_back(column.source == kField ? position_of(column.paths[0][0]) : kNowhere);
    }
    std::ranges::transform(names_, names_.begin(), fold_case);
  }

 private:
  [[nodiscard]] size_t position_of(const std::string& name) const {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      found = std::ranges::find(names_, fold_case(name), fold_case);
    }
    return found == names_.end() ? kNowhere : found - names_.begin();
  }

  OlapOutcome read_fields(const OlapMessage& message, std::span<Field> fields) override {
    if (names_.empty()) {
      return OLAP_DECODED;
    }
    const std::string_view line =
        trim_line_ends(without_byte_order_mark({message.value.data, message.value.size}));
    if (!is_valid_utf8(line)) {
      throw BadMessage("the message is not UTF-8");
    }
    const char blanks[] = {' ', delimiter_};
    if (line.find_first_not_of(blanks, 0, sizeof blanks) == std::string_view::npos) {
      return OLAP_SKIPPED;
    }
    split(line);
    if (is_header()) {
      return OLAP_SKIPPED;
    }
    const bool has_nul = line.find('\0') != std::string_view::npos;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (positions_[i] < cells_.size()) {
        fields[i] = to_field(cells_[positions_[i]], columns()[i].converter, has_nul);
      }
    }
    return OLAP_DECODED;
  }

  void split(std::string_view line) {
    cells_.clear();
    for (LineSplitter splitter(line, delimiter_, arena()); !splitter.at_end();) {
      if (cells_.size() == names_.size()) {
        throw BadMessage("the line has more than " + std::to_string(names_.size()) +
                         " fields; name them all in the option csv_columns");
      }
      cells_.push_back(splitter.next());
    }
    if (cells_.size() < names_.size()) {
      refuse_other_delimiter();
    }
  }

  // Else a line with another delimiter would pass for one whose last fields are missing.
  void refuse_other_delimiter() const {
    for (const char other : kCommonDelimiters) {
      size_t count = 0;
      for (const Cell& cell : cells_) {
        count += cell.quoted ? 0 : std::ranges::count(cell.text, other);
      }
      if (count >= cells_.size()) {
        throw BadMessage("the line has too few fields, and seems to be separated by " +
                         (other == '\t' ? std::string("tabs") : std::string{'"', other, '"'}) +
                         "; check the option csv_delimiter");
      }
    }
  }

  // With one field, a header could not be told from data.
  [[nodiscard]] bool is_header() const {
    const auto spells = [](const Cell& cell, const std::string& name) {
      const std::string_view text = trim_json_space(cell.text);
      return text.size() == name.size() && fold_case(text) == name;
    };
    const auto is_name = [&](const Cell& cell) {
      return std::ranges::any_of(names_, [&](const auto& name) { return spells(cell, name); });
    };
    const auto is_given = [&](const std::string& name) {
      return std::ranges::any_of(cells_, [&](const Cell& cell) { return spells(cell, name); });
    };
    if (cells_.size() < 2 || !std::ranges::all_of(cells_, is_name)) {
      return false;
    }
    if (std::ranges::equal(cells_, names_, spells)) {
      return true;
    }
    if (std::ranges::all_of(names_, is_given)) {
      throw BadMessage(
          "the line is a header with the fields in another order; give that in the option "
          "csv_columns");
    }
    return false;
  }

  [[nodiscard]] Field to_field(const Cell& cell, const FieldConverter& converter,
                               bool line_has_nul) const {
    if (!cell.quoted && cell.text == null_text_) {
      return {.kind = Field::kNull, .text = {}, .json = {}};
    }
    return {.kind = kind_for(cell.text, converter),
            .has_nul = line_has_nul && cell.text.find('\0') != std::string_view::npos,
            .text = cell.text,
            .json = {}};
  }

  char delimiter_;
  std::string null_text_;
  std::vector<std::string> names_;
  std::vector<size_t> positions_;  // of each column's field
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<OlapDecoder> make_csv_decoder(const OlapDecoderOptions& options) {
  return std::make_unique<CsvDecoder>(options);
}

}  // namespace olap
