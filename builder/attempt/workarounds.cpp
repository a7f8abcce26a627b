#include "builder/attempt/workarounds.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

bool mentions(const Diagnosis& diagnosis, std::string_view words) {
  return std::ranges::any_of(diagnosis.evidence,
                             [&](const std::string& line) { return contains(line, words); });
}

// Moves to the next of `choices`. Returns false at their end.
bool advance(std::optional<int>& value, const std::vector<int>& choices) {
  const auto current = std::ranges::find(choices, value);
  const auto next = current == choices.end() ? choices.begin() : current + 1;
  if (next == choices.end()) return false;
  value = *next;
  return true;
}

}  // namespace

std::optional<Workarounds> next_workarounds(Workarounds tried, const Diagnosis& diagnosis, int jobs) {
  bool changed = false;
  if (diagnosis.cause == kOutOfMemory) {
    changed = jobs > 1;
    tried.jobs = jobs / 2;
  } else if (mentions(diagnosis, "structured binding")) {
    changed = advance(tried.cxx_standard, {20});
  } else if (diagnosis.cause == "cxx-standard-too-low") {
    changed =
        advance(tried.cxx_standard, mentions(diagnosis, "++20") ? std::vector{20} : std::vector{17, 20});
  } else if (diagnosis.cause == "python-build-dep" && mentions(diagnosis, "pkg_resources")) {
    // 82 dropped pkg_resources, and 70 the copy of `packaging` within it.
    changed = advance(tried.setuptools_below, {82, 70});
  }
  return changed ? std::optional(tried) : std::nullopt;
}

}  // namespace wheelyard
