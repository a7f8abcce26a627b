// Each line is a version or a range. Both survive a round trip, and they agree on one total order.
#include "core/pep/version.hpp"

#include "base/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wheelyard {
namespace {

void check_order(const Version& a, const Version& b, const std::vector<Version>& all) {
  REQUIRE((a < b) == (b > a) && (a == b) == (b == a));
  for (const Version& c : all) REQUIRE(!(a <= b && b <= c) || a <= c);

  const Version bound = b.without_local();
  const auto cell_wheels = [&](const std::string& op) {
    return VersionRange::parse(op + bound.str()).value().contains(a);
  };
  REQUIRE(cell_wheels(">=") == (a.without_local() >= bound));
  REQUIRE(cell_wheels("==") == (cell_wheels(">=") && cell_wheels("<=")) &&
          cell_wheels("==") != cell_wheels("!="));
  REQUIRE(!cell_wheels("<") || a < bound);
  REQUIRE(!cell_wheels(">") || a > bound);
}

}  // namespace

void check(std::string_view input) {
  auto lines = split(input, '\n');
  lines.resize(3);
  std::vector<Version> versions;
  for (const std::string_view line : lines) {
    const auto version = Version::parse(line);
    if (!version) continue;
    const auto again = Version::parse(version->str());
    REQUIRE(again && *again == *version && again->str() == version->str());
    versions.push_back(*version);
  }
  for (size_t i = 1; i < versions.size(); ++i) check_order(versions[i - 1], versions[i], versions);

  if (const auto range = VersionRange::parse(lines.back())) {
    const auto again = VersionRange::parse(range->str());
    REQUIRE(again && again->str() == range->str());
    for (const Version& version : versions) REQUIRE(again->contains(version) == range->contains(version));
  }
}

}  // namespace wheelyard
