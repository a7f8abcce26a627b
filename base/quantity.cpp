#include "base/quantity.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/text.hpp"

namespace wheelyard {
namespace {

struct Unit {
  std::string_view spellings;
  double factor;
};

// Only 0 means the same in every unit, and so needs none.
std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  constexpr double kLargest = 1e18;
  text = trim(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  const std::string typed = lower(trim(text.substr(digits.size())));
  if (typed.empty() && number == 0) return 0;
  for (const auto& [spellings, factor] : units) {
    if (std::ranges::count(split(spellings, ' '), typed) > 0 && number * factor <= kLargest) {
      return std::llround(number * factor);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_size(std::string_view text) {
  constexpr Unit kUnits[] = {{"b", 1},           {"k kb", 1e3},      {"m mb", 1e6},
                             {"g gb", 1e9},      {"t tb", 1e12},     {"ki kib", 0x1p10},
                             {"mi mib", 0x1p20}, {"gi gib", 0x1p30}, {"ti tib", 0x1p40}};
  return parse_quantity(text, kUnits);
}

// A bare "m" could be minutes or months.
std::optional<std::int64_t> parse_age(std::string_view text) {
  constexpr double kDay = 86'400;
  constexpr Unit kUnits[] = {{"s second seconds", 1},     {"min minute minutes", 60},
                             {"h hour hours", 3600},      {"d day days", kDay},
                             {"w week weeks", 7 * kDay},  {"month months", 30 * kDay},
                             {"y year years", 365 * kDay}};
  return parse_quantity(text, kUnits);
}

}  // namespace wheelyard
