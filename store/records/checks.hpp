// Each check's result, by wheel, cell, check and device.
#pragma once

#include "core/state/wheel_index.hpp"
#include "store/sqlite/database.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// In the order in which they ran.
std::vector<Check> load_checks(Yard& yard, const CellWheel& cell_wheel);

// For use within this folder, inside a Transaction. The new results replace all earlier ones but those
// from other devices.
void write_checks(Database& database, WheelId wheel, const Cell& cell, const std::vector<Check>& checks);

}  // namespace wheelyard
