// What a wheel or an attempt was made from, as digests.
#pragma once

#include <optional>
#include <string>

namespace wheelyard {

// A part that a yard of format 1 did not record is absent, and matches any value. So an upgrade makes no
// cell stale.
struct BuildKey {
  std::string spec;  // the SHA-256 of `Spec::canonical`: the source and the operator's settings
  std::optional<std::string> torch;   // from `TorchOrigin::key`
  std::string tests;                  // changes with the operator's tests alone
  std::optional<std::string> recipe;  // changes with the shipped recipe

  // If not, a wheel is stale.
  bool same_build(const BuildKey& other) const { return spec == other.spec && matches(torch, other.torch); }
  // If not, a failure is tried again.
  bool same_attempt(const BuildKey& other) const {
    return same_build(other) && tests == other.tests && matches(recipe, other.recipe);
  }
  bool operator==(const BuildKey&) const = default;

 private:
  static bool matches(const std::optional<std::string>& a, const std::optional<std::string>& b) {
    return !a || !b || a == b;
  }
};

}  // namespace wheelyard
