// What other cells' wheels can spare a build. Pure.
#pragma once

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"
#include "wheel/tags.hpp"

namespace wheelyard {

// The likeliest of the wheels that were built here with this spec's settings, going by names alone.
const CellWheel* find_donor(const Spec& spec, const WheelIndex& index);
// Whether that wheel will probably serve. Its binaries are not read, and are taken to use torch's C++ API.
bool expects_reuse(const Spec& spec, const WheelIndex& index);
// Whether the cell has a wheel of these settings for another Python, whose objects it can share.
bool has_built_sibling(const Spec& spec, const WheelIndex& index);
// The wheels that serve the cell's siblings.
std::vector<Rival> find_rivals(const Cell& cell, const Plan& plan, const WheelIndex& index);

// The cell, and its planned siblings that have still to be built.
int pythons_left(const Spec& spec, const Plan& plan, const WheelIndex& index);

}  // namespace wheelyard
