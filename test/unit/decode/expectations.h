#pragma once

#include <gtest/gtest.h>

#include <string>

#include "unit/decode/decoding.h"

namespace olap::testing {

inline void expect_rejected(const std::string& outcome, const std::string& reason) {
  EXPECT_TRUE(outcome.starts_with("rejected") && outcome.find(reason) != std::string::npos)
      << outcome << " lacks " << reason;
}

template <typename Compile>
std::string refusal_of(const Compile& compile, const std::string& schema) {
  try {
    compile(schema);
    return "accepted";
  } catch (const BadMessage& bad) {
    return std::string("rejected: ") + bad.what();
  }
}

}  // namespace olap::testing
