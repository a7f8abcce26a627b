// Asks a source what it is, before any cell is planned for it.
#pragma once

#include "builder/attempt/pipeline.hpp"
#include "builder/source/fetch.hpp"

namespace wheelyard {

// Runs nothing of the source.
FetchedSource survey_source(const BuildInputs& inputs, const BuildSite& site, const SideHooks& hooks);

// From its build backend, offline. The request's cell may have stand-ins for the name and the version, and
// its own packages need only their names. Throws Error with the backend's last words.
Description describe_source(BuildRequest request, const BuildSite& site, const SideHooks& hooks);

}  // namespace wheelyard
