#include "core/requirements/marker.hpp"

#include <random>

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace wheelyard {
namespace {

const Strings kHolding = {"python_version > '3.9'",
                          "'3.12' == python_version",
                          "python_version ~= \"3.10\"",
                          "python_version in '3.11 3.12'",
                          "python_full_version == '3.12.4'",
                          "python_full_version > '3.12.4'",
                          "'linux' in sys_platform",
                          "os.name != 'nt'",
                          "platform_machine not in 'arm64 aarch64'",
                          "extra == 'a'",
                          "platform_release < '1'"};
const Strings kFailing = {"python_version < '3.9'",       "python_version != '3.12.*'",
                          "python_full_version < '3.12'", "python_full_version >= '3.13.1'",
                          "platform_system == 'Darwin'",  "platform_machine == 'aarch64'",
                          "implementation_name=='pypy'"};
const MarkerEnvironment kLinux = {Python{12}, Arch::x86_64};

TEST(Marker, ComparesWhatIsKnown) {
  for (const std::string& marker : kHolding) EXPECT_EQ(marker_may_hold(marker, kLinux), true) << marker;
  for (const std::string& marker : kFailing) EXPECT_EQ(marker_may_hold(marker, kLinux), false) << marker;
  EXPECT_EQ(marker_may_hold("python_version < '3' and platform_machine == 'x'", {}), true);
  for (const std::string& wrong : Strings{"a", "a == 'b", "a = 'b'", "(a == 'b'", "a == 'b' and", "a == 'b')",
                                          std::string(100'000, '(')}) {
    EXPECT_EQ(marker_may_hold(wrong, kLinux), std::nullopt) << quote(wrong);
  }
}

std::pair<std::string, bool> random_marker(std::mt19937& random, int depth) {
  if (depth == 0 || random() % 3 == 0) {
    const bool holds = random() % 2 == 0;
    const Strings& markers = holds ? kHolding : kFailing;
    return {markers[random() % markers.size()], holds};
  }
  const auto [a, a_holds] = random_marker(random, depth - 1);
  const auto [b, b_holds] = random_marker(random, depth - 1);
  const auto [c, c_holds] = random_marker(random, depth - 1);
  if (random() % 2 == 0) return {"(" + a + " or " + b + " and " + c + ")", a_holds || (b_holds && c_holds)};
  return {"(" + a + " and " + b + " or " + c + ")", (a_holds && b_holds) || c_holds};
}

TEST(Marker, AndBindsTighterThanOr) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const auto [marker, holds] = random_marker(random, 3);
    ASSERT_EQ(marker_may_hold(marker, kLinux), holds) << marker;
  }
}

}  // namespace
}  // namespace wheelyard
