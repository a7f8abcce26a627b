// The compile stage: from a source to a wheel.
#pragma once

#include <map>
#include <variant>

#include "builder/attempt/kernels.hpp"
#include "builder/attempt/toolchain.hpp"

namespace wheelyard {

struct Compiled {
  Path wheel;
  std::map<std::string, int> shortcuts;  // as in AttemptReport
  Strings notes;                         // on what the yard changed in the build, and what failed in it
  SourceSurvey survey;
};

// The build backend asks for these packages, and the toolchain lacks them. Nothing was compiled.
struct MissingRequirements {
  Strings requirements;
};

std::variant<Compiled, MissingRequirements> compile(StepContext& context, const BuildRequest& request,
                                                    const FetchedSource& source, const Toolchain& toolchain);

// The facts of a build, from which steps/layout.py makes its variables, flags and folders. Pure.
Json describe_build(const BuildRequest& request, const FetchedSource& source,
                    const std::string& compilers_id);

}  // namespace wheelyard
