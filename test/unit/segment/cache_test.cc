#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "engine/runtime/shared_state.h"
#include "engine/segment/part_cache.h"
#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

namespace fs = std::filesystem;

constexpr int kRows = 34000;
constexpr int64_t kFileBytes = 280000;  // a little more than the file of such a segment's column

class Cache : public testing::Test {
 protected:
  void SetUp() override { set_size(100 * kFileBytes); }
  void TearDown() override {
    configure({});
    fs::remove_all(directory);
  }

  void set_size(int64_t bytes) {
    configure({.max_threads = 2, .cache_directory = directory, .cache_size = bytes});
  }

  void write_segments(int count, int rows = kRows) {
    for (int segment = 0; segment < count; ++segment) {
      std::vector<OlapValue> values(rows);
      for (OlapValue& value : values) {
        value = integer_value(static_cast<int64_t>(random()));
      }
      last_values.push_back(values.back().integer);
      store.write(table.get(), values);
    }
  }

  std::shared_ptr<const Column> open(int segment) {
    std::shared_ptr<const Column> column;
    store.in_job([&] { column = Segment(table.get(), store.segments()[segment]).column(0); });
    EXPECT_EQ(column->book().word(column->code_at(column->row_count() - 1)), last_values[segment]);
    return column;
  }

  int chunks_read_to_open(int segment) {
    const int before = store.chunks_read;
    open(segment);
    return store.chunks_read - before;
  }

  [[nodiscard]] int64_t cached() const { return olap_cached_bytes(1, table.table.relation); }

  std::mt19937_64 random{5};
  TestTable table{OLAP_INT64};
  fs::path directory = fs::path(testing::TempDir()) / ("olap_cache_" + std::to_string(getpid()) +
                                                       "_" + std::to_string(table.table.relation));
  MemoryStore store;
  std::vector<int64_t> last_values;
};

TEST_F(Cache, PartIsReadOnceForAllProcesses) {
  write_segments(1);
  EXPECT_EQ(chunks_read_to_open(0), 2);
  EXPECT_EQ(open(0), open(0));
  release_kept_parts();
  EXPECT_EQ(chunks_read_to_open(0), 0);
  EXPECT_NEAR(cached(), kFileBytes, 8192);
  EXPECT_EQ(shared_state().cache_bytes, cached());
}

TEST_F(Cache, SmallSegmentHasNoFile) {
  write_segments(1, 100);
  EXPECT_EQ(chunks_read_to_open(0), 1);
  EXPECT_EQ(chunks_read_to_open(0), 0);
  EXPECT_EQ(cached(), 0);
}

TEST_F(Cache, EvictsToStayWithinItsSize) {
  set_size(2 * kFileBytes);
  write_segments(4);
  for (int segment = 0; segment < 4; ++segment) {
    open(segment);
    EXPECT_LE(cached(), 2 * kFileBytes);
    EXPECT_EQ(shared_state().cache_bytes, cached());
  }
  release_kept_parts();
  EXPECT_EQ(chunks_read_to_open(3), 0);
}

TEST_F(Cache, MappedFileStaysAndOthersAreReadUncached) {
  set_size(kFileBytes);
  write_segments(2);
  const auto held = open(0);
  open(1);
  release_kept_parts();
  EXPECT_EQ(chunks_read_to_open(0), 0);
  EXPECT_EQ(chunks_read_to_open(1), 2);
  EXPECT_LE(cached(), kFileBytes);
}

TEST_F(Cache, DirectoryMayVanishOrBeUnusable) {
  write_segments(3);
  open(0);
  fs::remove_all(directory);
  open(0);
  open(1);
  EXPECT_NEAR(cached(), kFileBytes, 8192);
  fs::remove_all(directory);
  std::ofstream(directory) << "not a directory";
  open(2);
  EXPECT_EQ(cached(), 0);
}

TEST_F(Cache, RestartDiscardsItsFilesAndNoOthers) {
  write_segments(1);
  open(0);
  fs::create_directory(directory / "olap-notes");
  release_kept_parts();
  shared_state().cache_directory_hash = 0;
  EXPECT_EQ(chunks_read_to_open(0), 2);
  EXPECT_EQ(shared_state().cache_bytes, cached());
  EXPECT_TRUE(fs::exists(directory / "olap-notes"));
}

TEST_F(Cache, ForgettingLeavesPartsThatAreInUseReadable) {
  write_segments(1);
  const auto held = open(0);
  olap_cache_forget(1, table.table.relation);
  EXPECT_EQ(shared_state().cache_bytes, 0);
  EXPECT_EQ(held->book().word(held->code_at(kRows - 1)), last_values[0]);
  EXPECT_EQ(chunks_read_to_open(0), 2);
}

TEST_F(Cache, MergeDoesNotFillIt) {
  write_segments(2);
  store.merge(table.get(), true);
  EXPECT_EQ(cached(), 0);
}

TEST_F(Cache, ThreadsOfAJobShareOneRead) {
  configure({.max_threads = 4, .cache_directory = ""});
  write_segments(1, 5 * kRows);
  store.in_job([&] {
    const Segment segment(table.get(), store.segments()[0]);
    std::array<std::shared_ptr<const Column>, 4> columns;
    run_parallel(4, [&](int worker) { columns[worker] = segment.column(0); });
    EXPECT_EQ(std::ranges::count(columns, columns[0]), 4);
  });
  EXPECT_EQ(store.chunks_read, store.stored[0].chunks.size());
}

TEST(KeptParts, DropsTheLeastRecentlyUsed) {
  const auto key = [](uint32_t number) { return PartKey{2, 2, {}, {PartKind::kColumn, number}}; };
  const auto mapping = std::make_shared<const LoadedPart>(LoadedPart{{}, true, {}});
  for (uint32_t number = 0; number <= kMaxMappedParts; ++number) {
    keep_part(key(number), mapping);
    ASSERT_TRUE(find_kept_part(key(0)));
  }
  EXPECT_FALSE(find_kept_part(key(1)));
  EXPECT_TRUE(find_kept_part(key(2)));
}

}  // namespace
}  // namespace olap::test
