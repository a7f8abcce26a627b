// Cells that need other cells' wheels. An attempt finds its need, and ends; the rest is derived. Pure.
#pragma once

#include <optional>
#include <vector>

#include "builder/attempt/own_packages.hpp"
#include "core/state/snapshot.hpp"

namespace wheelyard {

// All that the yard builds or has, but for the cell's own package, for the cell's flavour, Python and CPU.
std::vector<OwnPackage> own_packages(const Cell& cell, const Snapshot& snapshot);

// What the cell's last attempt needed, if that was at its present spec.
std::optional<Cell> last_need(const Cell& cell, const Snapshot& snapshot);

// That need, unless it has a wheel by now or will get none.
std::optional<Spec> awaited_spec(const Cell& cell, const Snapshot& snapshot);

}  // namespace wheelyard
