// Holds a wheel against the one that a build without any shortcut gives.
#pragma once

#include <functional>

#include "builder/attempt/pipeline.hpp"

namespace wheelyard {

struct Comparison {
  Strings differences;  // one line each
  // What the plain build's wheel holds.
  int files = 0;
  int kernels = 0;
  int symbols = 0;
};

// Nothing is published. A plain build that fails is a difference. Throws Error or Stopped if the comparison
// cannot be made.
Comparison compare_with_plain_build(BuildRequest request, const Path& wheel, const BuildSite& site,
                                    const SideHooks& hooks);

}  // namespace wheelyard
