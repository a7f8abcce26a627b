// Environment markers as PEP 508 defines them, for CPython on Linux.
#pragma once

#include <optional>
#include <string_view>

#include "core/torch/axes.hpp"

namespace wheelyard {

// A part that is left out may be any.
struct MarkerEnvironment {
  std::optional<Python> python;
  std::optional<Arch> arch;
};

// A comparison with something unknown, such as an extra, the kernel or Python's patch release, may hold. So
// does the empty marker. The result is empty if the text is no marker, or has over 32 levels of parentheses.
std::optional<bool> marker_may_hold(std::string_view marker, const MarkerEnvironment& environment);

}  // namespace wheelyard
