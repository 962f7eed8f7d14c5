#include "engine/segment/partition.h"

#include <gtest/gtest.h>

#include "unit/support/test_table.h"

namespace olap::test {
namespace {

constexpr uint32_t kWholeHash = 0x80000000;

TEST(Partition, IsThatOfKafkasJavaProducer) {
  EXPECT_EQ(partition_of(OLAP_TEXT, text_value("abc"), kWholeHash), 479470107);
  EXPECT_EQ(partition_of(OLAP_TEXT, text_value("kafka"), kWholeHash), 1348980580);
  EXPECT_EQ(partition_of(OLAP_TEXT, text_value("user-42"), kWholeHash), 1459644460);
  EXPECT_EQ(partition_of(OLAP_TEXT, text_value("abc"), 12), 3);
}

TEST(Partition, FollowsTheTextOfOtherTypes) {
  const auto of_text = [](const char* text) {
    return partition_of(OLAP_TEXT, text_value(text), kWholeHash);
  };
  EXPECT_EQ(partition_of(OLAP_INT16, integer_value(-42), kWholeHash), of_text("-42"));
  EXPECT_EQ(partition_of(OLAP_UUID,
                         text_value("\xff"
                                    "123456789ABCDEF"),
                         kWholeHash),
            of_text("ff313233-3435-3637-3839-414243444546"));
  EXPECT_EQ(partition_of(OLAP_TEXT, null_value(), 12), 0);
}

}  // namespace
}  // namespace olap::test
