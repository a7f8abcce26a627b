// The half of the planner that turns entries with a `source` into packages with a name and a version. Pure.
#pragma once

#include <string>
#include <vector>

#include "core/plan/pins.hpp"

namespace wheelyard {

// An entry that cannot be planned.
struct UnplannedSource {
  Package package;
  std::string reason;
};

// Gives each entry what its backend has declared, labels the forks, and notes in each entry's settings which
// of the others it is compiled with. Takes the entries that it returns out of the matrix.
std::vector<UnplannedSource> resolve_sources(Matrix& matrix, const Pins& pins);

}  // namespace wheelyard
