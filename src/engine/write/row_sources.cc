#include "engine/write/row_sources.h"

#include <string>
#include <string_view>

#include "engine/abi/row_set.h"
#include "engine/index/row_mask.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr int kVarintBits = 7;
constexpr uint64_t kVarintMore = uint64_t{1} << kVarintBits;

void put_varint(std::string& out, uint64_t number) {
  for (; number >= kVarintMore; number >>= kVarintBits) {
    out.push_back(static_cast<char>(number | kVarintMore));
  }
  out.push_back(static_cast<char>(number));
}

bool take_varint(std::string_view& bytes, uint64_t& number) {
  number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += kVarintBits) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= (byte % kVarintMore) << shift;
    if (byte < kVarintMore) {
      return true;
    }
  }
  return false;
}

uint64_t to_zigzag(int64_t number) {
  return static_cast<uint64_t>((number << 1) ^ (number >> 63));
}

uint64_t from_zigzag(uint64_t number) {
  return (number >> 1) ^ -(number & 1);
}

}  // namespace

void report_row_sources(std::span<const uint32_t> sources, std::span<const uint32_t> order) {
  const auto source_of = [&](size_t row) -> int64_t {
    return sources[order.empty() ? row : order[row]];
  };
  std::string out;
  int64_t end = 0;
  for (size_t row = 0; row < sources.size();) {
    checkpoint();
    const int64_t first = source_of(row);
    int64_t length = 1;
    while (++row < sources.size() && source_of(row) == first + length) {
      ++length;
    }
    put_varint(out, (to_zigzag(first - end) << 1) | (length > 1 ? 1 : 0));
    if (length > 1) {
      put_varint(out, length);
    }
    end = first + length;
  }
  OlapBytes request{out.data(), out.size()};
  ask(OLAP_REQUEST_ROW_SOURCES, &request);
}

}  // namespace olap

bool olap_row_set_follow(OlapBytes sources, const uint64_t* inputs, uint64_t input_rows,
                         uint64_t* output, uint32_t output_rows) {
  std::string_view rest(sources.data, sources.size);
  uint64_t source = 0;
  uint32_t row = 0;
  while (!rest.empty()) {
    uint64_t head = 0;
    uint64_t length = 1;
    if (!olap::take_varint(rest, head) || ((head & 1) != 0 && !olap::take_varint(rest, length))) {
      return false;
    }
    source += olap::from_zigzag(head >> 1);
    if (source > input_rows || length > input_rows - source || length > output_rows - row) {
      return false;
    }
    for (; length > 0; --length, ++source, ++row) {
      if (((inputs[source / olap::kWordRows] >> (source % olap::kWordRows)) & 1) != 0) {
        olap::set_bit(output, row);
      }
    }
  }
  return row == output_rows;
}
