// A wheel's name survives a round trip, and is safe as a file's name and in a header.
#include "base/text.hpp"
#include "core/pep/names.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wheelyard {

void check(std::string_view input) {
  if (const auto package = PackageName::parse(input)) {
    REQUIRE(PackageName::parse(package->str()) == package);
    REQUIRE(PackageName::parse(package->underscored()) == package);
  }
  const auto name = WheelName::parse(input);
  if (!name) return;
  const std::string spelled = name->str();
  const auto again = WheelName::parse(spelled);
  REQUIRE(again == name && again->str() == spelled);
  REQUIRE(lower(spelled).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._+!-") == spelled.npos);
  REQUIRE(name->build_number() >= 0);
}

}  // namespace wheelyard
