// `build --compare`.
#pragma once

#include "builder/attempt/compare.hpp"
#include "builder/attempt/side_work.hpp"
#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Builds a cell with no shortcut, on this machine, and compares the result with the wheel that serves the
// cell. The cell must have a spec and a wheel. Throws Error if the comparison cannot be made.
Comparison compare_cell(Yard& yard, const Snapshot& snapshot, const CellStatus& status, const SideSite& site,
                        const std::function<bool()>& should_stop, Capacity capacity, Bounds bounds);

}  // namespace wheelyard
