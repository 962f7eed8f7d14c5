#include "engine/write/merge_policy.h"

#include <gtest/gtest.h>

#include <string>

namespace olap {
namespace {

class MergePolicyTest : public testing::Test {
 protected:
  static constexpr double kSegmentRows = 1'000'000;

  SegmentFacts& add(int count, int64_t rows, bool sealed = false) {
    for (int i = 0; i < count; ++i) {
      segments_.push_back({.id = std::ssize(segments_),
                           .rows = rows,
                           .fill = static_cast<double>(rows) / kSegmentRows,
                           .sealed = sealed,
                           .current = sealed});
    }
    return segments_.back();
  }

  // Such as "seal 0-2;": each task's kind, and its first and last segment.
  std::string plan(OlapMergeGoal goal = OLAP_GOAL_BACKGROUND) {
    const char* const names[] = {"open", "seal", "rebuild", "sealed"};
    std::string text;
    for (const MergeTask& task : plan_merges(segments_, goal)) {
      text += std::string(names[task.kind]) + " " + std::to_string(task.segment_ids.front()) + "-" +
              std::to_string(task.segment_ids.back()) + ";";
    }
    return text;
  }

  std::vector<SegmentFacts> segments_;
};

TEST_F(MergePolicyTest, TinySegmentsWaitUntilThereAreMany) {
  add(1, 100'000);
  add(31, 10);
  EXPECT_EQ(plan(), "");
  add(1, 10);
  EXPECT_EQ(plan(), "open 1-32;");
}

TEST_F(MergePolicyTest, AFewNewRowsDoNotRewriteManyOlderOnes) {
  add(1, 2000);
  add(1, 50);
  add(1, 25);
  add(29, 1);
  EXPECT_EQ(plan(), "open 1-31;");
}

TEST_F(MergePolicyTest, AFifthDeletedIsRewrittenAndCompactionLeavesNone) {
  add(1, 1'000'000, true).deleted_rows = 199'999;
  add(1, 1'000'000, true).deleted_rows = 200'000;
  add(1, 1'000'000, true);
  add(1, 100'000).deleted_rows = 50'000;
  add(1, 10).deleted_rows = 5;
  EXPECT_EQ(plan(), "open 3-3;rebuild 1-1;");
  EXPECT_EQ(plan(OLAP_GOAL_COMPACT), "open 3-3;open 4-4;rebuild 0-0;rebuild 1-1;");
}

TEST_F(MergePolicyTest, OneAgedSegmentSealsAll) {
  add(1, 10).aged = true;
  add(2, 10);
  EXPECT_EQ(plan(), "seal 0-2;");
}

TEST_F(MergePolicyTest, TheBackgroundLeavesTheRemainderOpen) {
  add(5, 400'000);
  EXPECT_EQ(plan(), "seal 0-1;seal 2-3;");
  EXPECT_EQ(plan(OLAP_GOAL_SEAL), "seal 0-1;seal 2-3;seal 4-4;");
}

TEST_F(MergePolicyTest, GroupsFollowTimeAndNotArrival) {
  for (const int64_t time : {10, 500, 20, 510}) {
    add(1, 500'000).min_time = time;
  }
  EXPECT_EQ(plan(), "seal 0-2;seal 1-3;");
}

TEST_F(MergePolicyTest, SealingRebuildsButMergesNothingSealed) {
  add(2, 10, true);
  add(1, 10, true).current = false;
  EXPECT_EQ(plan(OLAP_GOAL_SEAL), "rebuild 2-2;");
  EXPECT_EQ(plan(OLAP_GOAL_COMPACT), "sealed 0-1;");
}

TEST_F(MergePolicyTest, SmallSealedSegmentsMergeOnceOldAndMany) {
  add(8, 10, true);
  EXPECT_EQ(plan(), "");
  for (SegmentFacts& segment : segments_) {
    segment.aged = true;
  }
  EXPECT_EQ(plan(), "sealed 0-7;");
}

TEST_F(MergePolicyTest, CompactionCrossesNoLargeSegmentOrPartition) {
  add(2, 10, true);
  add(1, 900'000, true).has_time = true;
  add(2, 10, true);
  add(1, 10, true).partition = 1;
  EXPECT_EQ(plan(OLAP_GOAL_COMPACT), "sealed 0-1;sealed 3-4;");
}

}  // namespace
}  // namespace olap
