#pragma once

#include "base/json.hpp"
#include "core/documents/provenance.hpp"

namespace wheelyard {

// Everything in a layer, from the facts that steps/inventory.py recorded and from its base's packages.
// What neither describes is listed by name and version alone.
std::vector<ToolchainPackage> layer_packages(const Json& facts, const std::string& mount,
                                             const std::vector<ToolchainPackage>& of_base);

}  // namespace wheelyard
