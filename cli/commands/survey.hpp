// For the commands that look at a yard and never make one.
#pragma once

#include "cli/parser/command.hpp"
#include "core/state/status.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Throws InputError if the folder holds no yard.
void require_yard(const Path& folder);

// The state of each selected cell. The yard may be null, and the default matrix file may be missing.
// Throws InputError for a selector that matches nothing.
std::vector<CellStatus> survey_cells(const Path& matrix_file, Yard* yard, const Strings& selectors);

}  // namespace wheelyard
