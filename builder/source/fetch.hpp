#pragma once

#include "builder/step/step.hpp"

namespace wheelyard {

// A source in the cache, unpacked and patched, with what it declares.
struct FetchedSource {
  Path folder;                        // holds root/
  std::optional<std::string> sha256;  // of the archive, if it came as one
  std::string backend;
  Strings backend_path;
  Strings build_requirements;
  Strings requirements;
};

// Runs nothing of the source. Throws Error if it is not the cell's package and version, or lacks the files
// that the recipe expects.
FetchedSource fetch_source(StepContext& context, const BuildInputs& inputs);

// Makes the next build fetch it again.
void forget_source(const FetchedSource& source);

}  // namespace wheelyard
