// A guess reads the same in any folder, case and encoding, and its tokens come from its name.
#include "resolver/guess/guess.hpp"

#include <tuple>

#include "base/escape.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wheelyard {
namespace {

auto tokens(const Guess& guess) {
  return std::tie(guess.package, guess.version, guess.accelerator, guess.torch, guess.cxx11abi, guess.gpu,
                  guess.python_tag, guess.abi_tag, guess.platform);
}

}  // namespace

void check(std::string_view input) {
  REQUIRE(percent_decode(percent_encode(input)) == input);
  const auto guess = read_guess(input);
  if (!guess) return;
  const std::string file = lower(guess->file);
  const auto again = read_guess("/other/repo/releases/download/v0/" + percent_encode(file));
  REQUIRE(again && tokens(*again) == tokens(*guess));
  REQUIRE(file.size() <= 255 && file.ends_with("-" + guess->platform + ".whl"));
  REQUIRE(contains(file, "-" + guess->python_tag + "-") && contains(file, guess->abi_tag));
  REQUIRE(contains(file, guess->accelerator) && contains(file, guess->torch));
  REQUIRE(guess->version.local().empty() && Version::parse(guess->version.str()) == guess->version);
}

}  // namespace wheelyard
