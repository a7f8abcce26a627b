// The results that machines with a GPU report, by wheel, cell, GPU and check.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/state/wheel_index.hpp"
#include "store/sqlite/database.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// A result replaces an older one of its check, but a check that was skipped never replaces one that ran.
// Returns whether anything changed. Throws InputError if the wheel has too many results for that cell.
bool save_gpu_run(Yard& yard, WheelId wheel, const Cell& cell, const GpuRun& run);

// For use within this folder. A run for each check, oldest first, by wheel and cell key.
using StoredGpuRuns = std::map<std::pair<WheelId, std::string>, std::vector<GpuRun>>;
StoredGpuRuns read_gpu_runs(Database& database, WheelId after);

}  // namespace wheelyard
