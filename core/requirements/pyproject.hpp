#pragma once

#include "core/requirements/listing.hpp"

namespace wheelyard {

// The dependencies, then the extras and groups, and last the project itself if it can be built.
void read_pyproject(const Path& file, RequirementListing& listing);

}  // namespace wheelyard
