// The steps that wheels and their upkeep share, for use within this folder.
#pragma once

#include "core/state/wheel_index.hpp"
#include "store/sqlite/database.hpp"

namespace wheelyard {

std::vector<Wheel> read_wheels(Database& database, WheelId after = 0);
// Call these inside a Transaction or, for the first, a Snapshot.
std::vector<CellWheel> read_cell_wheels(Database& database, WheelId after = 0);
void note_index_change(Database& database);

}  // namespace wheelyard
