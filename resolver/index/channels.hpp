// The wheels, arranged as installers see it: by flavour, then by project.
#pragma once

#include <set>

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

using Wheels = std::vector<std::shared_ptr<const Wheel>>;  // each once, by version and then oldest first
using Channel = std::map<PackageName, Wheels>;
using Channels = std::set<Flavour>;

// A channel exists if its flavour is planned, has a wheel or, with `on_demand`, is in the catalogue.
Channels list_channels(const Plan& plan, const WheelIndex& index);
// From those of the wheels that are for this flavour, in an index's order. A superseded wheel stays, for
// lock files, unless an installer might prefer it to a wheel that is served.
Channel arrange_channel(const Flavour& flavour, std::span<const CellWheel> cell_wheels);

// The body of a 404 for a flavour, as typed, that has no channel.
std::string explain_unknown_channel(std::string_view flavour, const Channels& channels);

}  // namespace wheelyard
