#include "engine/index/code_matcher.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/index/code_matcher.cc"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Code>
using CodeTag = hn::CappedTag<Code, kMaskSlack>;

template <typename Tag>
HWY_INLINE uint64_t bits_of(Tag tag, hn::Mask<Tag> lanes) {
  uint64_t bits = 0;
  hn::StoreMaskBits(tag, lanes, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// The bits of the 64 codes that lie outside the range.
template <typename Code>
HWY_INLINE uint64_t outside(const Code* codes, CodeRange range) {
  const CodeTag<Code> tag;
  const auto first = hn::Set(tag, static_cast<Code>(range.first));
  const auto width = hn::Set(tag, static_cast<Code>(range.last - range.first));
  uint64_t word = 0;
  for (size_t i = 0; i < kWordRows; i += hn::Lanes(tag)) {
    word |= bits_of(tag, hn::Gt(hn::Sub(hn::LoadU(tag, codes + i), first), width)) << i;
  }
  return word;
}

template <typename Code>
HWY_INLINE void match_ranges(const Code* codes, std::span<const CodeRange> ranges, RowMask mask) {
  if (ranges.size() == 1) {
    const CodeRange only = ranges.front();
    for (size_t word = 0; word < mask.size(); ++word) {
      mask[word] &= ~outside(codes + (word * kWordRows), only);
    }
    return;
  }
  for (size_t word = 0; word < mask.size(); ++word) {
    uint64_t inside = 0;
    for (const CodeRange& range : ranges) {
      inside |= ~outside(codes + (word * kWordRows), range);
    }
    mask[word] &= inside;
  }
}

// The bits of the 64 codes whose bit in the table is set.
template <typename Code>
HWY_INLINE uint64_t look_up(const Code* codes, const CodeMatcher::Table& table) {
  constexpr int kCodeBits = sizeof(Code) * 8;
  const CodeTag<Code> tag;
  const hn::RebindToSigned<CodeTag<Code>> index_tag;
  const auto* bits = reinterpret_cast<const Code*>(table.bits.data());
  const auto first = hn::Set(tag, static_cast<Code>(table.first));
  const auto limit = hn::Set(tag, static_cast<Code>(table.limit));
  uint64_t word = 0;
  for (size_t i = 0; i < kWordRows; i += hn::Lanes(tag)) {
    const auto offset = hn::Sub(hn::LoadU(tag, codes + i), first);
    const auto bit = hn::Min(hn::ShiftRightSame(offset, table.shift), limit);
    const auto index = hn::ShiftRight<std::countr_zero(unsigned{kCodeBits})>(bit);
    const auto cells = hn::GatherIndex(tag, bits, hn::BitCast(index_tag, index));
    const auto shifted = hn::Shr(cells, hn::And(bit, hn::Set(tag, Code{kCodeBits - 1})));
    word |= bits_of(tag, hn::TestBit(shifted, hn::Set(tag, Code{1}))) << i;
  }
  return word;
}

void match_ranges32(const uint32_t* codes, std::span<const CodeRange> ranges, RowMask mask) {
  match_ranges(codes, ranges, mask);
}

void match_ranges64(const uint64_t* codes, std::span<const CodeRange> ranges, RowMask mask) {
  match_ranges(codes, ranges, mask);
}

uint64_t look_up32(const uint32_t* codes, const CodeMatcher::Table& table) {
  return look_up(codes, table);
}

uint64_t look_up64(const uint64_t* codes, const CodeMatcher::Table& table) {
  return look_up(codes, table);
}

}  // namespace
}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(match_ranges32);
HWY_EXPORT(match_ranges64);
HWY_EXPORT(look_up32);
HWY_EXPORT(look_up64);

namespace {

constexpr double kRangeCost = 0.03;
constexpr double kTableCost = 0.4;
constexpr size_t kMaxComparedRanges = 12;
// A table this large fits the L1 cache; for more ranges it grows, to keep false hits rare.
constexpr uint64_t kTableBits = 1 << 17;
constexpr uint64_t kTableBitsPerRange = 64;
constexpr uint64_t kMaxTableBits = 1 << 26;

uint64_t look_up(const uint32_t* codes, const CodeMatcher::Table& table) {
  return HWY_DYNAMIC_DISPATCH(look_up32)(codes, table);
}

uint64_t look_up(const uint64_t* codes, const CodeMatcher::Table& table) {
  return HWY_DYNAMIC_DISPATCH(look_up64)(codes, table);
}

}  // namespace

CodeMatcher::CodeMatcher(const CodeSet& codes, uint64_t max_code) {
  const bool many = codes.ranges().size() > kMaxComparedRanges;
  negated_ = many && 2 * codes.count({kNullCode, max_code}) > static_cast<double>(max_code);
  sought_ = negated_ ? codes.complement(max_code) : codes;
  if (many) {
    fill_table();
  }
}

void CodeMatcher::fill_table() {
  const std::span<const CodeRange> ranges = sought_.ranges();
  const uint64_t bits = std::clamp(ranges.size() * kTableBitsPerRange, kTableBits, kMaxTableBits);
  table_.first = ranges.front().first;
  const uint64_t width = ranges.back().last - table_.first;
  table_.shift = static_cast<int>(std::bit_width(width / bits));
  table_.limit = (width >> table_.shift) + 1;
  table_.bits.resize(mask_words(static_cast<uint32_t>(table_.limit) + 1));
  const auto bit_of = [this](uint64_t code) {
    return static_cast<uint32_t>((code - table_.first) >> table_.shift);
  };
  for (const CodeRange& range : ranges) {
    set_bits(table_.bits.data(), bit_of(range.first), bit_of(range.last) + 1);
  }
}

template <typename Code>
void CodeMatcher::narrow_by_table(const Code* codes, RowMask mask) const {
  for (uint64_t& word : mask) {
    uint64_t hits = look_up(codes, table_) & word;
    // A bit of a coarse table stands for several codes, so its hits are only candidates.
    for (uint64_t rest = table_.shift > 0 ? hits : 0; rest != 0; rest &= rest - 1) {
      const int bit = std::countr_zero(rest);
      if (sought_.judge({codes[bit], codes[bit]}) == Verdict::kNone) {
        hits ^= uint64_t{1} << bit;
      }
    }
    word &= negated_ ? ~hits : hits;
    codes += kWordRows;
  }
}

void CodeMatcher::narrow(const uint32_t* codes, RowMask mask) const {
  if (table_.bits.empty()) {
    HWY_DYNAMIC_DISPATCH(match_ranges32)(codes, sought_.ranges(), mask);
  } else {
    narrow_by_table(codes, mask);
  }
}

void CodeMatcher::narrow(const uint64_t* codes, RowMask mask) const {
  if (table_.bits.empty()) {
    HWY_DYNAMIC_DISPATCH(match_ranges64)(codes, sought_.ranges(), mask);
  } else {
    narrow_by_table(codes, mask);
  }
}

double CodeMatcher::cost(const CodeSet& codes) {
  const size_t ranges = codes.ranges().size();
  return ranges > kMaxComparedRanges ? kTableCost : kRangeCost * static_cast<double>(ranges);
}

}  // namespace olap
#endif
