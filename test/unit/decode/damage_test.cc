#include "unit/decode/damage.h"

#include <gtest/gtest.h>

#include <random>

namespace olap::testing {
namespace {

// Replaces a few bytes with a random one, or with a piece from elsewhere in the input.
void mutate(std::string& input, std::mt19937& random) {
  const std::string piece = random() % 2 == 0
                                ? std::string(1, static_cast<char>(random()))
                                : input.substr(random() % input.size(), 1 + random() % 4);
  const size_t at = random() % input.size();
  input.replace(at, random() % 3, piece);
}

TEST(Damage, AnyInputGivesARowOrAReasonAndLeavesNoTrace) {
  std::mt19937 random(1);
  for (const Sample& sample : samples()) {
    DamageTrial trial(sample);
    const int rounds = sample.kind >= Sample::kAvroSchema ? 500 : 5000;
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
      std::string damaged = sample.input;
      for (int change = 0; change <= round % 3; ++change) {
        mutate(damaged, random);
      }
      ASSERT_NO_THROW(accepted += trial.is_accepted(damaged) ? 1 : 0)
          << ::testing::PrintToString(damaged);
    }
    EXPECT_GT(accepted, 0) << sample.input;
    EXPECT_LT(accepted, rounds) << sample.input;
  }
}

}  // namespace
}  // namespace olap::testing
