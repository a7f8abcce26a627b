// The wheels, arranged as installers see it: by flavour, then by project.
#pragma once

#include <set>

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

using Wheels = std::vector<std::shared_ptr<const Wheel>>;  // each once, by version and then oldest first
using Channel = std::map<PackageName, Wheels>;
using Channels = std::set<Flavour>;

// A fork's wheels have a channel of their own beside their flavour's, so that no plain install sees them.
struct ChannelName {
  Flavour flavour;
  std::string fork;  // its label

  static ChannelName of(const Cell& cell) { return {cell.flavour, cell.version.local()}; }
  std::string str() const { return fork.empty() ? flavour.str() : flavour.str() + "~" + fork; }
  auto operator<=>(const ChannelName&) const = default;
};

// Those of the forks that are in the matrix or have a wheel.
std::set<std::string> list_forks(const Plan& plan, const WheelIndex& index);

// A channel exists if its flavour is planned, has a wheel or, with `on_demand` or `allow`, is in the
// catalogue.
Channels list_channels(const Plan& plan, const WheelIndex& index);
// From those of the wheels that are for this channel, in an index's order. A superseded wheel stays, for
// lock files, unless an installer might prefer it to a wheel that is served.
Channel arrange_channel(const ChannelName& name, std::span<const CellWheel> cell_wheels, const Plan& plan);

// The body of a 404 for a flavour, as typed, that has no channel.
std::string explain_unknown_channel(std::string_view flavour, const Channels& channels);

}  // namespace wheelyard
