#include <gtest/gtest.h>

#include <random>

#include "unit/verify/indexed_segment.h"

namespace olap::test {
namespace {

TEST(Verify, AnIntactSegmentHasNoFault) {
  IndexedSegment segment;
  EXPECT_EQ(segment.verify(), 0);
  const std::vector<int64_t> scanned = segment.try_answers(false).value();
  EXPECT_EQ(segment.try_answers(), scanned);
  EXPECT_EQ(segment.try_tree(), std::vector(scanned.begin(), scanned.begin() + 3));
  EXPECT_TRUE(segment.try_merge());
}

TEST(Verify, AnIndexThatWouldChangeAnAnswerIsFoundDespiteItsChecksum) {
  IndexedSegment segment;
  const std::string intact = segment.intact(IndexedSegment::kContents);
  std::mt19937 random(1);
  int misleading = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string contents = intact;
    char& byte = contents[random() % contents.size()];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    segment.replace(IndexedSegment::kContents, contents);
    segment.try_tree();
    if (segment.try_answers(true) != segment.try_answers(false)) {
      ++misleading;
      EXPECT_GT(segment.verify(), 0) << "at byte " << &byte - contents.data();
    }
  }
  EXPECT_GT(misleading, 50);
}

}  // namespace
}  // namespace olap::test
