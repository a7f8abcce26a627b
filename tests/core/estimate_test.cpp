#include "core/state/estimate.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/specs.hpp"

namespace wheelyard {
namespace {

Spec spec_of(std::string_view flavour, std::string_view python, std::string_view package = "demo") {
  return demo_spec(Cell::parse(fmt::format("{}/1/{}/{}/x86_64", package, flavour, python)).value());
}

TEST(Estimator, TellsTheFirstOfAFamilyFromTheOthers) {
  WorkRecord work;
  const auto add = [&](std::string_view python, double seconds, Outcome outcome) {
    const Cell cell = spec_of("2.6.0+cu124", python).cell;
    work.last_attempts[cell] = {
        {.outcome = outcome, .costs = {{Stage::fetch, 900, 900}, {Stage::compile, seconds, 2 * seconds}}},
        0,
        cell};
  };
  add("cp311", 30, Outcome::succeeded);
  add("cp312", 500, Outcome::succeeded);
  add("cp313", 9000, Outcome::failed);
  Estimator estimator({}, work);

  EXPECT_EQ(estimator.next(spec_of("2.6.0+cu124", "cp311")).seconds, 30);
  EXPECT_EQ(estimator.toolchain_bytes(), 0);
  EXPECT_EQ(estimator.next(spec_of("2.11.0+cu130", "cp312")).cpu_seconds, 1000);
  EXPECT_EQ(estimator.next(spec_of("2.11.0+cu130", "cp313")).cpu_seconds, 60);
  EXPECT_GT(estimator.toolchain_bytes(), 0);
  const Estimate guess = estimator.next(spec_of("2.6.0+cu124", "cp312", "flash-attn"));
  EXPECT_FALSE(guess.measured);
  EXPECT_GT(guess.seconds, 3600);
}

}  // namespace
}  // namespace wheelyard
