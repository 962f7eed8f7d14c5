// Functions of text. A result that is part of its argument borrows the argument's bytes.
#include <algorithm>

#include "engine/expr/characters.h"
#include "engine/expr/functions.h"
#include "engine/expr/host_function.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

using Text = std::string_view;

// PostgreSQL's limit on one allocation, less a value's header.
constexpr int64_t kMaxTextSize = (int64_t{1} << 30) - 5;
constexpr Traits kCostly{.costly = true};

// Rows that were picked from a large dictionary are seldom in the cache.
constexpr uint32_t kPrefetchDistance = 16;

// `compute` maps the empty text of a NULL to the empty text, or to any number.
template <typename Compute>
NodePtr make_map(const FunctionCall& call, Compute compute, int64_t max_characters = kMaxTextSize) {
  using Result = decltype(compute(Text()));
  Shape shape = widest_shape(call.expr.type);
  if (shape.form == Form::kInteger) {
    shape.range = {0, std::min<int64_t>(int64_t{call.shape(0).max_length} + 1, kMaxTextSize)};
  } else {
    shape.max_length = static_cast<uint32_t>(
        std::min<int64_t>(call.shape(0).max_length, max_characters * (call.expr.utf8 ? 4 : 1)));
  }
  return make_strict(shape, kCostly, {call.arguments[0]}, [compute](const Operands& in) {
    const Text* texts = in.first.bytes();
    const uint32_t last = in.size() - 1;
    return in.generate<Result>([&](uint32_t row) {
      __builtin_prefetch(texts[std::min(row + kPrefetchDistance, last)].data());
      return compute(texts[row]);
    });
  });
}

NodePtr make_substring(const FunctionCall& call, Characters characters) {
  const int64_t start = call.constant(1).integer;
  const int64_t end = call.arguments.size() > 2 ? start + call.constant(2).integer : kMaxTextSize;
  const int64_t skipped = std::max<int64_t>(start - 1, 0);
  const int64_t count = std::max<int64_t>(end - 1 - skipped, 0);
  return make_map(
      call,
      [=](Text text) {
        text = characters.drop_first(text, skipped);
        return text.substr(0, characters.forward(text, 0, count));
      },
      count);
}

NodePtr make_left(const FunctionCall& call, Characters characters) {
  const int64_t count = call.constant(1).integer;
  if (count < 0) {
    return make_map(call, [=](Text text) { return characters.drop_last(text, -count); });
  }
  return make_map(
      call, [=](Text text) { return text.substr(0, characters.forward(text, 0, count)); }, count);
}

NodePtr make_split_part(const FunctionCall& call) {
  const Text delimiter = bytes_of(call.constant(1));
  const int64_t field = call.constant(2).integer;
  return make_map(call, [=](Text text) {
    const auto find = [&] {
      return delimiter.size() == 1 ? text.find(delimiter[0]) : text.find(delimiter);
    };
    for (int64_t i = 1; i < field; ++i) {
      const size_t end = find();
      if (end == Text::npos) {
        return Text("");
      }
      text.remove_prefix(end + delimiter.size());
    }
    return text.substr(0, find());
  });
}

// Changes the 26 letters from `first` on. Returns whether all bytes were ASCII.
bool change_case(Text text, char first, char* __restrict out) {
  constexpr uint8_t kLetters = 26;
  constexpr uint8_t kCaseBit = 0x20;
  uint8_t bits = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    bits |= byte;
    out[i] =
        static_cast<char>(byte ^ (static_cast<uint8_t>(byte - first) < kLetters ? kCaseBit : 0));
  }
  return bits < 0x80;
}

NodePtr make_case_change(const FunctionCall& call) {
  const char first = call.expr.function == OLAP_LOWER ? 'A' : 'a';
  const HostFunctionPtr host =
      call.expr.ascii_case
          ? nullptr
          : std::make_shared<HostFunction>(call.expr.index, OLAP_TEXT, call.arguments);
  return make_strict(
      widest_shape(OLAP_TEXT), kCostly, {call.arguments[0]}, [=](const Operands& in) {
        auto* foreign = in.allocate<uint8_t>();
        const Vector result{in.generate<Text>([&](uint32_t row) {
          const Text text = in.first.bytes()[row];
          char* out = in.arena().allocate_text(text.size());
          foreign[row] = change_case(text, first, out) ? 0 : 1;
          return Text(out, text.size());
        })};
        return host == nullptr ? result.values : host->patch(result, foreign, &in.first, in).values;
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

}  // namespace

NodePtr make_text_function(const FunctionCall& call) {
  const Characters characters(call.expr.utf8);
  switch (call.expr.function) {
    case OLAP_LENGTH:
      return make_map(call, [=](Text text) -> int64_t { return characters.count(text); });
    case OLAP_STRPOS:
      return make_map(call, [=, sought = bytes_of(call.constant(1))](Text text) -> int64_t {
        const size_t at = text.find(sought);
        return at == Text::npos ? 0 : characters.count(text.substr(0, at)) + 1;
      });
    case OLAP_SUBSTRING:
      return make_substring(call, characters);
    case OLAP_LEFT:
      return make_left(call, characters);
    case OLAP_RIGHT:
      return make_map(call, [=, count = call.constant(1).integer](Text text) {
        return count < 0 ? characters.drop_first(text, -count)
                         : text.substr(characters.drop_last(text, count).size());
      });
    case OLAP_SPLIT_PART:
      return make_split_part(call);
    case OLAP_LOWER:
    case OLAP_UPPER:
      return make_case_change(call);
    default:
      return make_strict(widest_shape(OLAP_TEXT), kCostly, {call.arguments[0], call.arguments[1]},
                         concatenate);
  }
}

}  // namespace olap
