// The consumer against a scripted source, for orders of events that no broker gives on demand.
#include "engine/stream/consumer.h"

#include <gtest/gtest.h>

#include <functional>
#include <span>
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
  void release(size_t /*count*/) override {}
  [[nodiscard]] bool is_full() const override { return full; }
  [[nodiscard]] int64_t fetched_end(int32_t /*partition*/) const override { return OLAP_NO_OFFSET; }
  void request_survey(std::optional<int64_t> /*time*/) override { answer_ = topic; }
  std::optional<Survey> take_survey() override { return std::exchange(answer_, std::nullopt); }
  void request_sighting(int32_t /*partition*/, int64_t offset) override {
    ++sightings;
    const auto found = log.lower_bound(offset);
    seen_ = found == log.end() ? Sighting{} : Sighting::of(found->second);
  }
  std::optional<Sighting> take_sighting(int32_t /*partition*/) override { return seen_; }

  Survey topic;
  std::map<int64_t, OlapMessage> log;  // of partition 0
  int sightings = 0;
  bool full = false;
  std::map<int32_t, int64_t> started;
  std::function<void(MessageSink&)> script;

 private:
  std::optional<Survey> answer_;
  Sighting seen_;
};

constexpr OlapWitness kNone = {OLAP_NO_OFFSET, 0, -1};

OlapMessage message_at(int64_t offset, int64_t time = 1000) {
  return {0, offset, time, {}, {}};
}

OlapWitness witness_of(const OlapMessage& message) {
  return {message.offset, Sighting::of(message).hash, message.timestamp};
}

using Offsets = std::map<int32_t, int64_t>;

class ConsumerTest : public testing::Test {
 protected:
  void open(std::vector<LogExtent> logs, std::vector<OlapPosition> positions,
            OlapStart start = OLAP_START_EARLIEST, bool fetch = true) {
    auto owned = std::make_unique<ScriptedSource>();
    source_ = owned.get();
    source_->topic.logs = std::move(logs);
    OlapConsumerOptions options{};
    options.positions = positions.data();
    options.position_count = static_cast<int>(positions.size());
    options.start = start;
    options.fetch = fetch;
    consumer_ = std::make_unique<OlapConsumer>(options, std::move(owned));
    settle();
  }

  // Long enough for a survey to be requested and answered.
  OlapConsumerStatus settle() {
    consumer_->poll(now_);
    consumer_->poll(now_ += std::chrono::seconds(10));
    return consumer_->poll(now_);
  }

  Offsets take(size_t most = SIZE_MAX) {
    OlapOffer offer{};
    while (!offer.is_ready) {
      offer = consumer_->offer();
    }
    const OlapAdvances advances = consumer_->take(std::min(most, offer.message_count));
    Offsets next;
    for (const OlapAdvance& advance : std::span(advances.items, advances.count)) {
      next[advance.to.partition] = advance.to.next;
    }
    return next;
  }

  void arrive(const OlapMessage& message, int milliseconds_later) {
    source_->log[message.offset] = message;
    source_->script = [=](MessageSink& sink) { sink.on_message(message); };
    consumer_->poll(now_ += std::chrono::milliseconds(milliseconds_later));
  }

  ScriptedSource* source_ = nullptr;
  std::unique_ptr<OlapConsumer> consumer_;
  OlapConsumer::Clock::time_point now_;
};

TEST_F(ConsumerTest, StoredOffsetsWinOverStartFrom) {
  open({{0, 0, 50, 0}, {1, 5, 50, 0}}, {{0, 20, kNone}}, OLAP_START_LATEST);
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
  open({{0, 0, 0, 0}}, {{0, 0, kNone}});
  consumer_->poll(now_ += std::chrono::seconds(10));
  source_->topic.logs[0].end = 1;
  consumer_->mark(7);
  EXPECT_EQ(settle().reached_mark, 0);
}

TEST_F(ConsumerTest, ExpiredOffsetsAreCounted) {
  open({{0, 150, 300, 0}}, {{0, 100, kNone}});
  source_->script = [](MessageSink& sink) { sink.on_out_of_range(0); };
  EXPECT_TRUE(std::string(settle().fault).starts_with("partition 0 lost 50 messages"));
}

TEST_F(ConsumerTest, WhatCameBeforeALossIsTakenFirst) {
  open({{0, 150, 300, 0}}, {{0, 99, kNone}});
  source_->script = [](MessageSink& sink) {
    sink.on_message(message_at(99));
    sink.on_out_of_range(0);
  };
  EXPECT_EQ(settle().fault, nullptr);
  EXPECT_EQ(take(), (Offsets{{0, 100}}));
  EXPECT_NE(settle().fault, nullptr);
}

TEST_F(ConsumerTest, APartOfAnOfferLeavesEachPartitionAtItsFirstUntakenMessage) {
  open({{0, 0, 9, 0}, {1, 0, 9, 0}}, {});
  source_->script = [](MessageSink& sink) {
    sink.on_message(message_at(0));
    sink.on_message({1, 2, -1, {}, {}});
    sink.on_message(message_at(5));
    sink.on_end_of_log(0, 9);
    sink.on_end_of_log(1, 9);
  };
  settle();
  EXPECT_EQ(take(2), (Offsets{{0, 5}, {1, 9}}));
  EXPECT_EQ(take(), (Offsets{{0, 9}}));
}

TEST_F(ConsumerTest, ASteadyFlowIsCheckedOnlyAfterASilenceOrABacklog) {
  open({{0, 0, 0, 0}}, {});
  arrive(message_at(0), 0);
  take();
  arrive(message_at(1), 100);
  take();
  EXPECT_EQ(source_->sightings, 0);
  arrive(message_at(2), 300);
  take();
  EXPECT_EQ(source_->sightings, 1);
  source_->full = true;
  arrive(message_at(3), 1);
  EXPECT_EQ(take(), (Offsets{{0, 4}}));
  EXPECT_EQ(source_->sightings, 2);
}

TEST_F(ConsumerTest, NothingIsTakenFromAReplacedLog) {
  open({{0, 0, 20, 0}}, {{0, 10, witness_of(message_at(9))}});
  source_->log[9] = message_at(9, 2000);
  arrive(message_at(10), 0);
  EXPECT_EQ(take(), (Offsets{{0, 10}}));
  EXPECT_TRUE(std::string(settle().fault).starts_with("partition 0 no longer has the message"));
}

TEST_F(ConsumerTest, WithoutTheWitnessTheFirstMessageDecides) {
  for (const auto& [first_time, next] : {std::pair(900, 11), std::pair(1001, 10)}) {
    open({{0, 0, 20, 0}}, {{0, 10, witness_of(message_at(9))}});
    source_->log[3] = message_at(3, first_time);
    arrive(message_at(10, 3000), 0);
    EXPECT_EQ(take(), (Offsets{{0, next}}));
  }
}

TEST_F(ConsumerTest, AShorterLogIsNeverFetched) {
  open({{0, 0, 30, 0}}, {{0, 100, kNone}});
  consumer_->mark(7);
  const OlapConsumerStatus status = settle();
  EXPECT_TRUE(std::string(status.fault).starts_with("partition 0 does not reach offset 100"));
  EXPECT_EQ(status.reached_mark, 0);
  EXPECT_TRUE(source_->started.empty());
}

TEST_F(ConsumerTest, AVanishedPartitionIsAFault) {
  open({{0, 0, 30, 0}}, {{0, 10, kNone}, {1, 10, kNone}});
  EXPECT_TRUE(std::string(settle().fault).starts_with("partition 1 no longer exists"));
}

TEST_F(ConsumerTest, APausedOneOnlyFollowsTheEnds) {
  open({{0, 0, 30, 0}}, {{0, 10, kNone}}, OLAP_START_EARLIEST, false);
  ASSERT_TRUE(consumer_->offer().is_ready);
  const OlapAdvances advances = consumer_->take(0);
  ASSERT_EQ(advances.count, 1);
  EXPECT_EQ(advances.items[0].to.next, 10);
  EXPECT_EQ(advances.items[0].end, 30);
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
