// What the mock broker cannot stage: gaps, added partitions, and logs that lose their offsets.
#include "engine/stream/consumer.h"

#include <gtest/gtest.h>

#include <functional>
#include <utility>

namespace olap {
namespace {

class ScriptedSource final : public MessageSource {
 public:
  void fetch_from(int32_t partition, int64_t offset) override { started[partition] = offset; }
  void poll(MessageSink& sink) override {
    if (const auto events = std::exchange(script, nullptr)) {
      events(sink);
    }
  }
  void release() override {}
  [[nodiscard]] bool is_full() const override { return false; }
  [[nodiscard]] int64_t fetched_end(int32_t /*partition*/) const override { return OLAP_NO_OFFSET; }
  void request_survey(std::optional<int64_t> /*time*/) override { answer_ = topic; }
  std::optional<Survey> take_survey() override { return std::exchange(answer_, std::nullopt); }

  Survey topic;
  std::map<int32_t, int64_t> started;
  std::function<void(MessageSink&)> script;

 private:
  std::optional<Survey> answer_;
};

using Offsets = std::map<int32_t, int64_t>;

class ConsumerTest : public testing::Test {
 protected:
  void open(std::vector<LogExtent> logs, std::vector<OlapPosition> positions,
            OlapStart start = OLAP_START_EARLIEST, bool fetch = true) {
    auto owned = std::make_unique<ScriptedSource>();
    source_ = owned.get();
    source_->topic.logs = std::move(logs);
    const OlapConsumerOptions options{
        "", nullptr, 0, "t", positions.data(), static_cast<int>(positions.size()), start, 0, fetch};
    consumer_ = std::make_unique<OlapConsumer>(options, std::move(owned));
    settle();
  }

  // Long enough for a survey to be requested and answered.
  OlapConsumerStatus settle() {
    consumer_->poll(now_);
    consumer_->poll(now_ += std::chrono::seconds(10));
    return consumer_->poll(now_);
  }

  Offsets take() {
    const OlapMessageBatch batch = consumer_->take();
    Offsets next;
    for (int i = 0; i < batch.advance_count; ++i) {
      next[batch.advances[i].partition] = batch.advances[i].next;
    }
    return next;
  }

  ScriptedSource* source_ = nullptr;
  std::unique_ptr<OlapConsumer> consumer_;
  OlapConsumer::Clock::time_point now_;
};

TEST_F(ConsumerTest, StoredOffsetsWinOverStartFrom) {
  open({{0, 0, 50, 0}, {1, 5, 50, 0}}, {{0, 20}}, OLAP_START_LATEST);
  EXPECT_EQ(source_->started, (Offsets{{0, 20}, {1, 5}}));
}

TEST_F(ConsumerTest, StartsAtATime) {
  open({{0, 0, 50, 30}}, {}, OLAP_START_AT_TIME);
  EXPECT_EQ(take(), (Offsets{{0, 30}}));
}

TEST_F(ConsumerTest, AnAddedPartitionIsReadFromItsStart) {
  open({{0, 0, 50, 0}}, {}, OLAP_START_LATEST);
  source_->topic.logs.push_back({1, 0, 40, 0});
  settle();
  EXPECT_EQ(source_->started, (Offsets{{0, 50}, {1, 0}}));
}

TEST_F(ConsumerTest, AMarkIsReachedAcrossGapsOnceAllIsTaken) {
  open({{0, 0, 13, 0}}, {});
  consumer_->mark(7);
  source_->script = [](MessageSink& sink) { sink.on_message({0, 4, -1, {}, {}}); };
  settle();
  EXPECT_EQ(take(), (Offsets{{0, 5}}));
  source_->script = [](MessageSink& sink) { sink.on_end_of_log(0, 13); };
  EXPECT_EQ(settle().reached_mark, 0);
  EXPECT_EQ(take(), (Offsets{{0, 13}}));
  EXPECT_EQ(settle().reached_mark, 7);
}

TEST_F(ConsumerTest, AMarkNeedsASurveyThatFollowsIt) {
  open({{0, 0, 0, 0}}, {{0, 0}});
  consumer_->poll(now_ += std::chrono::seconds(10));
  source_->topic.logs[0].end = 1;
  consumer_->mark(7);
  EXPECT_EQ(settle().reached_mark, 0);
}

TEST_F(ConsumerTest, ExpiredOffsetsAreCounted) {
  open({{0, 150, 300, 0}}, {{0, 100}});
  source_->script = [](MessageSink& sink) { sink.on_out_of_range(0); };
  EXPECT_TRUE(std::string(settle().fault).starts_with("partition 0 lost 50 messages"));
}

TEST_F(ConsumerTest, AFaultNamesEveryLostPartition) {
  open({{0, 150, 300, 0}, {1, 0, 300, 0}, {2, 101, 300, 0}}, {{0, 100}, {1, 100}, {2, 100}});
  source_->script = [](MessageSink& sink) { sink.on_out_of_range(2); };
  const OlapConsumerStatus status = settle();
  EXPECT_EQ(std::vector(status.lost_partitions, status.lost_partitions + status.lost_count),
            (std::vector{0, 2}));
}

TEST_F(ConsumerTest, AShorterLogIsNeverFetched) {
  open({{0, 0, 30, 0}}, {{0, 100}});
  consumer_->mark(7);
  const OlapConsumerStatus status = settle();
  EXPECT_TRUE(std::string(status.fault).ends_with("recreated or truncated"));
  EXPECT_EQ(status.reached_mark, 0);
  EXPECT_TRUE(source_->started.empty());
}

TEST_F(ConsumerTest, AVanishedPartitionIsAFault) {
  open({{0, 0, 30, 0}}, {{0, 10}, {1, 10}});
  EXPECT_TRUE(std::string(settle().fault).starts_with("partition 1 no longer exists"));
}

TEST_F(ConsumerTest, APausedOneOnlyFollowsTheEnds) {
  open({{0, 0, 30, 0}}, {{0, 10}}, OLAP_START_EARLIEST, false);
  const OlapMessageBatch batch = consumer_->take();
  ASSERT_EQ(batch.advance_count, 1);
  EXPECT_EQ(batch.advances[0].next, 10);
  EXPECT_EQ(batch.advances[0].end, 30);
  EXPECT_TRUE(source_->started.empty());
}

TEST(KafkaProperties, OnlyTuningIsAllowed) {
  OlapError error;
  const auto accepts = [&](OlapProperty property) {
    return olap_kafka_check_property(&property, &error);
  };
  EXPECT_TRUE(accepts({"fetch.wait.max.ms", "10"}));
  EXPECT_FALSE(accepts({"fetch.wait.max.ms", "soon"}));
  EXPECT_FALSE(accepts({"auto.offset.reset", "latest"}));
}

}  // namespace
}  // namespace olap
