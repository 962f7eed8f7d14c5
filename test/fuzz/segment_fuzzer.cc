// A libFuzzer target for the segment reader. An input's first byte says what the rest replaces in a
// small sealed segment: its summary, its stored chunk, or that chunk's contents under a valid
// checksum. The segment is then verified, queried through each index and its star-tree, and merged.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "engine/runtime/raw_bytes.h"
#include "engine/segment/summary.h"
#include "unit/verify/indexed_segment.h"

using olap::test::IndexedSegment;

namespace {

// A summary without columns validly stands for that many rows of defaults, which only take long.
bool claims_many_rows(std::string_view summary) {
  constexpr uint32_t kManyRows = 100'000;
  if (summary.size() < sizeof(olap::SummaryHeader)) {
    return false;
  }
  const auto rows = olap::item_at<olap::SummaryHeader>(summary.data()).row_count;
  return rows > kManyRows && rows <= olap::kMaxSegmentRows;
}

}  // namespace

// Seeds the corpus, which is the last argument if that is a folder.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  const IndexedSegment segment;
  for (char layer = 0; std::filesystem::is_directory(corpus) && layer < IndexedSegment::kLayers;
       ++layer) {
    std::ofstream(corpus / ("layer" + std::to_string(layer)), std::ios::binary)
        << layer << segment.intact(IndexedSegment::Layer(layer));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static IndexedSegment segment;
  if (size > 0) {
    const int layer = static_cast<uint8_t>(data[0]) % IndexedSegment::kLayers;
    if (layer == IndexedSegment::kSummary && claims_many_rows({data + 1, size - 1})) {
      return 0;
    }
    segment.replace(IndexedSegment::Layer(layer), {data + 1, size - 1});
    segment.verify();
    segment.try_answers();
    segment.try_tree();
    segment.try_merge();
  }
  return 0;
}
