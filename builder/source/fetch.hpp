#pragma once

#include "builder/step/step.hpp"
#include "core/plan/pins.hpp"

namespace wheelyard {

// A source in the cache, unpacked and patched, with what it declares.
struct FetchedSource {
  Path folder;                        // holds root/
  std::optional<std::string> sha256;  // of the archive, if it came as one
  std::string backend;
  Strings backend_path;
  Strings build_requirements;
  Strings requirements;
  bool has_metadata = false;  // `requirements` are the backend's answer, and no longer what the files say
  std::optional<PackageName> name;  // these two if the files state them
  std::optional<Version> version;
  SourceFiles files;
};

// Runs nothing of the source. Throws Error if it lacks the files that the recipe expects.
FetchedSource fetch_source(StepContext& context, const BuildInputs& inputs);

// Throws Error unless they are the cell's. A local version makes no difference.
void require_same_project(const BuildInputs& inputs, const FetchedSource& source, const PackageName& name,
                          const Version& version);

}  // namespace wheelyard
