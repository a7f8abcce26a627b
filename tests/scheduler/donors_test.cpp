#include "scheduler/attempt/donors.hpp"

#include <gtest/gtest.h>

#include "scheduler/local/policy.hpp"
#include "tests/support/specs.hpp"

namespace wheelyard {
namespace {

Spec spec_of(std::string_view flavour, std::string_view python = "cp312", BuildSettings settings = {}) {
  return demo_spec(Cell::parse(fmt::format("demo/1.0/{}/{}/x86_64", flavour, python)).value(),
                   std::move(settings));
}

CellWheel built(const Spec& spec, std::string_view tags = "cp312-cp312", bool yanked = false) {
  Wheel wheel{.name = WheelName::parse(fmt::format("demo-1.0-{}-linux_x86_64.whl", tags)).value()};
  if (yanked) wheel.yanked = "";
  return {.cell = spec.cell,
          .origin = WheelOrigin::built,
          .key = spec.key(),
          .wheel = std::make_shared<Wheel>(wheel)};
}

TEST(Donors, TakesTheNearestWheelOfTheSameSettings) {
  const Spec wanted = spec_of("2.5.1+cu124");
  const CellWheel patch = built(spec_of("2.5.0+cu124"));
  const auto donor = [&](std::vector<CellWheel> cell_wheels) {
    const WheelIndex index(std::move(cell_wheels));
    const CellWheel* found = find_donor(wanted, index);
    return found == nullptr ? "" : found->cell.flavour.str();
  };
  EXPECT_EQ(donor({built(spec_of("2.4.1+cu124")), patch, built(spec_of("2.6.0+cu124"))}), "2.5.0+cu124");
  EXPECT_EQ(donor({built(spec_of("2.5.0+cu124", "cp312", {.env = {{"A", "b"}}}))}), "");
  EXPECT_EQ(donor({built(spec_of("2.5.0+cu124"), "cp312-cp312", true)}), "");
  EXPECT_EQ(donor({patch, built(wanted, "cp312-cp312", true)}), "");
  EXPECT_EQ(donor({built(spec_of("2.5.1+cu124", "cp311"), "cp311-cp311")}), "");
  EXPECT_EQ(donor({built(spec_of("2.5.1+cu124", "cp311"), "cp311-abi3")}), "2.5.1+cu124");
  EXPECT_EQ(donor({built(spec_of("2.5.1+cu124", "cp313"), "py3-none")}), "");
  CellWheel of_an_old_builder = patch;
  of_an_old_builder.build_rules = 0;
  EXPECT_EQ(donor({of_an_old_builder}), "");
  CellWheel of_another_torch = built(spec_of("2.5.1+cu124", "cp311"), "cp311-abi3");
  of_another_torch.key.torch = "wheels:other";
  EXPECT_EQ(donor({of_another_torch}), "");
  CellWheel of_the_old_torch = built(wanted);
  of_the_old_torch.key.torch = "wheels:old";
  EXPECT_EQ(donor({patch, of_the_old_torch}), "");
  const CellWheel later = built(spec_of("2.5.1+cu124", "cp312", {.env = {{"A", "b"}}}), "2-cp311-abi3");
  EXPECT_EQ(donor({built(spec_of("2.5.1+cu124", "cp311"), "1-cp311-abi3"), later}), "");
}

TEST(Donors, LetsSiblingsRunTogetherOnceOneIsBuilt) {
  const WheelIndex index({built(spec_of("2.6.0+cu124"))});
  const auto claim = [&](const Spec& spec) {
    return Claim{.cell = spec.cell, .memory_per_job_mb = 1, .follows = has_built_sibling(spec, index)};
  };
  const Decision decision =
      decide({claim(spec_of("2.6.0+cu124", "cp311")), claim(spec_of("2.6.0+cu124", "cp313")),
              claim(spec_of("2.5.0+cu124")), claim(spec_of("2.5.1+cu124"))},
             {}, {32, 1000});
  EXPECT_EQ(decision.start.size(), 3U);
  EXPECT_EQ(decision.waiting_on.at(spec_of("2.5.1+cu124").cell), "waits to share the objects of 2.5.0+cu124");
}

}  // namespace

}  // namespace wheelyard
