#include "base/quantity.hpp"

#include <random>
#include <string>

#include <gtest/gtest.h>

namespace wheelyard {
namespace {

TEST(Quantity, IsReadAsPeopleTypeItOrNotAtAll) {
  EXPECT_EQ(parse_size(" 1.5 TB "), 1'500'000'000'000);
  EXPECT_EQ(parse_size("2GiB"), std::int64_t{2} << 30);
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_age("2 Weeks"), 14 * 86'400);
  for (const char* text : {"", "5", "-1GB", "1,5GB", "1.2.3GB", "GB", "1e3GB", "99999999999TB", "3 days"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
  EXPECT_FALSE(parse_age("3m"));

  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto number = static_cast<std::int64_t>(random() % 1'000'000);
    EXPECT_EQ(parse_size(std::to_string(number) + "mb"), number * 1'000'000);
    EXPECT_EQ(parse_age(std::to_string(number) + ".5h"), number * 3600 + 1800);
  }
}

}  // namespace
}  // namespace wheelyard
