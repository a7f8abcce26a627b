// For the commands that look at a yard and never make one.
#pragma once

#include "builder/sandbox/choice.hpp"
#include "cli/parser/command.hpp"
#include "core/state/status.hpp"
#include "service/lookups.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Throws InputError if the folder holds no yard.
void require_yard(const Path& folder);

// From the yard's pins alone. The default matrix file may be missing, and the yard may be null.
Plan plan_if_any(const Path& matrix_file, Yard* yard);

// Asks the sources that the matrix does not name. Throws Error if it is stopped.
std::shared_ptr<const Plan> plan_with_sources(const Path& matrix_file, Yard* yard, Lookup lookup,
                                              const Path& data, const SandboxChoice& sandbox);

// The state of each selected cell. Its first two arguments are as above.
// Throws InputError for a selector that matches nothing.
std::vector<CellStatus> survey_cells(const Path& matrix_file, Yard* yard, const Strings& selectors);

}  // namespace wheelyard
