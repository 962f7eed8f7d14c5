// LIKE with a constant pattern.
#include <algorithm>
#include <string>
#include <vector>

#include "engine/expr/characters.h"
#include "engine/expr/derived_coding.h"
#include "engine/expr/functions.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

using Text = std::string_view;

class Pattern {
 public:
  Pattern(Text pattern, bool utf8) : characters_(utf8), sections_(1, Section(1)) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      Section& section = sections_.back();
      if (pattern[i] == '%') {
        sections_.emplace_back(1);
      } else if (pattern[i] != '_') {
        i += pattern[i] == '\\' && i + 1 < pattern.size() ? 1 : 0;
        section.back().literal += pattern[i];
      } else if (section.back().literal.empty()) {
        ++section.back().wildcards;
      } else {
        section.push_back({1, ""});
      }
    }
    for (const Piece& piece : sections_.back()) {
      last_length_ += piece.wildcards + characters_.count(piece.literal);
    }
  }

  // Bytes that every match contains.
  [[nodiscard]] Text longest_literal() const {
    Text longest;
    for (const Section& section : sections_) {
      for (const Piece& piece : section) {
        longest = piece.literal.size() > longest.size() ? piece.literal : longest;
      }
    }
    return longest;
  }

  // True for %literal%.
  [[nodiscard]] bool is_one_literal() const {
    const auto is_plain = [](const Section& section) {
      return section.size() == 1 && section[0].wildcards == 0;
    };
    return sections_.size() == 3 && std::ranges::all_of(sections_, is_plain) &&
           sections_.front()[0].literal.empty() && sections_.back()[0].literal.empty();
  }

  [[nodiscard]] bool matches(Text text) const {
    size_t at = match_at(sections_.front(), text, 0);
    if (sections_.size() == 1) {
      return at == text.size();
    }
    // The leftmost match of each section leaves the most for the next.
    for (size_t i = 1; i + 1 < sections_.size() && at != Text::npos; ++i) {
      at = search(sections_[i], text, at);
    }
    if (at == Text::npos) {
      return false;
    }
    text.remove_prefix(at);
    const size_t start = characters_.backward(text, last_length_);
    return start != Text::npos && match_at(sections_.back(), text, start) == text.size();
  }

 private:
  // Some characters of any kind, then certain bytes.
  struct Piece {
    size_t wildcards = 0;
    std::string literal;
  };
  // What lies between two percent signs; never empty.
  using Section = std::vector<Piece>;

  // These two give the end of the match, or npos.
  [[nodiscard]] size_t match_at(std::span<const Piece> pieces, Text text, size_t at) const {
    for (const Piece& piece : pieces) {
      at = characters_.forward(text, at, piece.wildcards);
      if (at == Text::npos || !text.substr(at).starts_with(piece.literal)) {
        return Text::npos;
      }
      at += piece.literal.size();
    }
    return at;
  }

  [[nodiscard]] size_t search(const Section& section, Text text, size_t from) const {
    const Piece& first = section.front();
    size_t at = text.find(first.literal, characters_.forward(text, from, first.wildcards));
    for (; at != Text::npos; at = text.find(first.literal, at + 1)) {
      const size_t end = match_at(std::span(section).subspan(1), text, at + first.literal.size());
      if (end != Text::npos) {
        return end;
      }
      checkpoint();
    }
    return Text::npos;
  }

  Characters characters_;
  std::vector<Section> sections_;
  size_t last_length_ = 0;  // of the last section, in characters
};

class Like final : public BooleanNode {
 public:
  explicit Like(const FunctionCall& call)
      : BooleanNode(call.shape(0).nullable, Traits{.costly = true}.with(call.arguments)),
        operand_(call.arguments[0]),
        pattern_(bytes_of(call.constant(1)), call.expr.utf8),
        literal_(pattern_.longest_literal()),
        literal_suffices_(pattern_.is_one_literal()) {}

  Truth truth(Batch& batch) const override {
    const Rows rows(batch);
    if (const std::optional<TextRun> run = dictionary_run(*operand_, batch);
        run && !literal_.empty()) {
      return {search(*run, rows)};
    }
    const Vector texts = operand_->evaluate(batch);
    const std::optional<TextRun> run =
        literal_.empty() ? std::nullopt : TextRun::of(texts.bytes(), rows);
    const uint8_t* matches = run ? search(*run, rows) : rows.generate<uint8_t>([&](uint32_t row) {
      return pattern_.matches(texts.bytes()[row]);
    });
    return {rows.except(matches, texts.nulls), texts.nulls};
  }

 private:
  // One search through all the entries' bytes finds the few that are worth matching.
  [[nodiscard]] const uint8_t* search(TextRun run, Rows rows) const {
    constexpr uint32_t kLongStep = 16;
    uint8_t* matches = rows.flags(false);
    const char* end = run.text + run.offsets[rows.size()];
    for (uint32_t row = 0; row < rows.size(); ++row) {
      const char* found = kernels().find(run.text + run.offsets[row], end, literal_);
      if (found == end) {
        break;
      }
      for (const uint32_t step : {kLongStep, 1U}) {
        while (row + step < rows.size() && run.text + run.offsets[row + step] <= found) {
          row += step;
        }
      }
      const bool is_inside = found + literal_.size() <= run.text + run.offsets[row + 1];
      matches[row] = is_inside && (literal_suffices_ || pattern_.matches(run[row])) ? 1 : 0;
    }
    return matches;
  }

  NodePtr operand_;
  Pattern pattern_;
  Text literal_;
  bool literal_suffices_;
};

}  // namespace

NodePtr make_like(const FunctionCall& call) {
  return std::make_shared<Like>(call);
}

}  // namespace olap
