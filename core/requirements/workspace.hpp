#pragma once

#include <map>

#include "core/requirements/listing.hpp"

namespace wheelyard {

// The folder of each member of the nearest uv workspace, at or above the project's folder.
std::map<PackageName, Path> workspace_members(const Path& project, RequirementListing& listing,
                                              const std::string& where);

}  // namespace wheelyard
