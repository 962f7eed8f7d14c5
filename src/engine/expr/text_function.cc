// Functions of text. A result that is part of its argument borrows the argument's bytes.
#include <algorithm>

#include "engine/expr/characters.h"
#include "engine/expr/functions.h"
#include "engine/expr/host_function.h"
#include "engine/expr/text_run.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

using Text = std::string_view;

// PostgreSQL's limit on one allocation, less a value's header.
constexpr int64_t kMaxTextSize = (int64_t{1} << 30) - 5;
constexpr int64_t kMaxCharacterSize = 4;
constexpr Traits kCostly{.costly = true};

// Bytes, if one pass shows that all the texts are ASCII.
Characters characters_of(const Operands& in, bool utf8) {
  const std::optional<TextRun> run = utf8 ? TextRun::in_place(in.first.bytes(), in) : std::nullopt;
  return Characters(utf8 && !(run && kernels().is_ascii(run->bytes())));
}

// compute(text, characters) maps the empty text of a NULL to the empty text, or to any number.
template <typename Compute>
NodePtr make_map(const FunctionCall& call, Compute compute, int64_t max_characters = kMaxTextSize,
                 PrefixTest is_settled_by = nullptr) {
  using Result = decltype(compute(Text(), Characters(false)));
  const int64_t longest = std::min<int64_t>(call.shape(0).max_length, kMaxTextSize);
  Shape shape = widest_shape(call.expr.type);
  if (shape.form == Form::kInteger) {
    shape.range = {0, longest + 1};
  } else {
    shape.max_length = std::min(longest, max_characters * kMaxCharacterSize);
  }
  const bool counts = call.expr.utf8 && call.expr.function != OLAP_SPLIT_PART;
  const auto map = [compute, counts](const Operands& in) {
    const Text* texts = in.first.bytes();
    const Characters characters = characters_of(in, counts);
    return in.generate<Result>([&](uint32_t row) {
      prefetch_ahead(texts, row, in.size());
      return compute(texts[row], characters);
    });
  };
  return make_strict(shape, kCostly, {call.arguments[0]}, map, std::move(is_settled_by));
}

NodePtr make_slice(const FunctionCall& call, int64_t skipped, int64_t count) {
  const auto slice = [=](Text text, Characters characters) {
    text = characters.drop_first(text, skipped);
    return text.substr(0, characters.forward(text, 0, count));
  };
  if (count >= kMaxTextSize) {
    return make_map(call, slice);
  }
  // The prefix may end inside a character.
  return make_map(call, slice, count, [=, characters = Characters(call.expr.utf8)](Text prefix) {
    const bool ends_whole = !prefix.empty() && kernels().is_ascii(prefix.substr(prefix.size() - 1));
    return static_cast<int64_t>(characters.count(prefix)) + (ends_whole ? 1 : 0) > skipped + count;
  });
}

NodePtr make_substring(const FunctionCall& call) {
  const int64_t start = call.constant(1).integer;
  const int64_t skipped = std::max<int64_t>(start - 1, 0);
  if (call.arguments.size() == 2) {
    return make_slice(call, skipped, kMaxTextSize);
  }
  return make_slice(call, skipped,
                    std::max<int64_t>(start - 1 + call.constant(2).integer - skipped, 0));
}

NodePtr make_left(const FunctionCall& call) {
  const int64_t count = call.constant(1).integer;
  if (count >= 0) {
    return make_slice(call, 0, count);
  }
  return make_map(
      call, [=](Text text, Characters characters) { return characters.drop_last(text, -count); });
}

NodePtr make_right(const FunctionCall& call) {
  const int64_t count = call.constant(1).integer;
  if (count < 0) {
    return make_slice(call, -count, kMaxTextSize);
  }
  const auto ending = [=](Text text, Characters characters) {
    return text.substr(characters.drop_last(text, count).size());
  };
  return make_map(call, ending, count);
}

struct Splitter {
  Text delimiter;

  [[nodiscard]] size_t find(Text text) const {
    return delimiter.size() == 1 ? text.find(delimiter[0]) : text.find(delimiter);
  }

  // What follows that many delimiters, if there are as many.
  [[nodiscard]] std::optional<Text> after(Text text, int64_t count) const {
    for (; count > 0; --count) {
      const size_t end = find(text);
      if (end == Text::npos) {
        return std::nullopt;
      }
      text.remove_prefix(end + delimiter.size());
    }
    return text;
  }
};

NodePtr make_split_part(const FunctionCall& call) {
  const Splitter splitter{bytes_of(call.constant(1))};
  const int64_t field = call.constant(2).integer;
  const auto part = [=](Text text, Characters /*characters*/) {
    const Text rest = splitter.after(text, field - 1).value_or("");
    return rest.substr(0, splitter.find(rest));
  };
  return make_map(call, part, kMaxTextSize,
                  [=](Text prefix) { return splitter.after(prefix, field).has_value(); });
}

// Changes the 26 letters from `first` on. Flags the texts that are not all ASCII, if any.
std::pair<const Text*, const uint8_t*> change_case(const Text* texts, char first, Rows rows) {
  const auto change = [&](Text text) {
    auto* out = rows.arena().allocate<char>(text.size());
    kernels().change_case(text, first, out);
    return Text(out, text.size());
  };
  const std::optional<TextRun> run = TextRun::of(texts, rows);
  const Text all = run ? change(run->bytes()) : "";
  const auto* changed = rows.generate<Text>([&](uint32_t row) {
    return run ? TextRun{all.data(), run->offsets, run->size}[row] : change(texts[row]);
  });
  if (run && kernels().is_ascii(all)) {
    return {changed, nullptr};
  }
  return {changed,
          rows.generate<uint8_t>([=](uint32_t row) { return !kernels().is_ascii(changed[row]); })};
}

NodePtr make_case_change(const FunctionCall& call) {
  const char first = call.expr.function == OLAP_LOWER ? 'A' : 'a';
  const HostFunctionPtr host =
      call.expr.ascii_case ? nullptr : std::make_shared<HostFunction>(call.expr, call.arguments);
  return make_strict(
      widest_shape(OLAP_TEXT), kCostly, {call.arguments[0]}, [=](const Operands& in) {
        const auto [changed, foreign] = change_case(in.first.bytes(), first, in);
        return host == nullptr ? changed : host->patch({changed}, foreign, &in.first, in).values;
      });
}

const void* concatenate(const Operands& in) {
  return in.generate<Text>([&](uint32_t row) {
    if (in.nulls != nullptr && in.nulls[row] != 0) {
      return Text("");
    }
    const Text left = in.first.bytes()[row];
    const Text right = in.second.bytes()[row];
    const size_t size = left.size() + right.size();
    if (size > kMaxTextSize) {
      throw Error(sqlstate::kProgramLimit, "concatenated text is longer than 1 GB");
    }
    char* out = in.arena().allocate_text(size);
    std::ranges::copy(right, std::ranges::copy(left, out).out);
    return Text(out, size);
  });
}

NodePtr make_concatenation(const FunctionCall& call) {
  Shape shape = widest_shape(OLAP_TEXT);
  shape.max_length =
      std::min(int64_t{call.shape(0).max_length} + call.shape(1).max_length, kMaxTextSize);
  return make_strict(shape, kCostly, {call.arguments[0], call.arguments[1]}, concatenate);
}

}  // namespace

NodePtr make_text_function(const FunctionCall& call) {
  switch (call.expr.function) {
    case OLAP_LENGTH:
      return make_map(
          call, [](Text text, Characters characters) -> int64_t { return characters.count(text); });
    case OLAP_STRPOS:
      return make_map(
          call, [sought = bytes_of(call.constant(1))](Text text, Characters characters) -> int64_t {
            const size_t at = text.find(sought);
            return at == Text::npos ? 0 : characters.count(text.substr(0, at)) + 1;
          });
    case OLAP_SUBSTRING:
      return make_substring(call);
    case OLAP_LEFT:
      return make_left(call);
    case OLAP_RIGHT:
      return make_right(call);
    case OLAP_SPLIT_PART:
      return make_split_part(call);
    case OLAP_LOWER:
    case OLAP_UPPER:
      return make_case_change(call);
    default:
      return make_concatenation(call);
  }
}

}  // namespace olap
