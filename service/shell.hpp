// `wheelyard shell`.
#pragma once

#include "builder/attempt/shell.hpp"
#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// The one cell that the selector means: its only match, or else its first that has failed. Throws InputError.
Spec cell_for_shell(const Snapshot& snapshot, const std::string& selector);

// With the repairs that the cell's last attempt had.
ShellResult open_shell(Yard& yard, const Snapshot& snapshot, const Spec& spec, const std::string& command,
                       const BuildSite& site, int cores, bool use_cache,
                       const std::function<bool()>& should_stop);

// Writes the patch beside the matrix and adds it to the cell's package. Returns its name there. If the matrix
// cannot be changed, the file stays, and the Error names it.
std::string save_patch(const Path& matrix_file, Yard& yard, const Cell& cell, const std::string& patch);

}  // namespace wheelyard
