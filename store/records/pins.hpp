// What `latest`, a git ref or a torch minor stood for when it was first resolved.
#pragma once

#include "core/plan/plan.hpp"
#include "store/yard.hpp"

namespace wheelyard {

Pins load_pins(Yard& yard);
// Adds or replaces these and keeps the others.
void save_pins(Yard& yard, const Pins& pins);

}  // namespace wheelyard
