#include "service/compare.hpp"

#include <algorithm>

#include "builder/cache/import_scratch.hpp"
#include "scheduler/attempt/request.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {

Comparison compare_cell(Yard& yard, const Snapshot& snapshot, const CellStatus& status, Verifier& verifier,
                        Capacity capacity, Bounds bounds) {
  const Spec& spec = status.spec.value();
  const Wheel& wheel = *status.cell_wheel.value().wheel;
  const ImportScratch scratch(yard.folder());
  const Path copy = scratch.path() / wheel.name.str();
  copy_wheel(yard, wheel.id, copy);
  const int jobs = std::clamp(capacity.memory_mb / spec.recipe->memory_per_job_mb, 1, capacity.cores);
  return verifier.compare(make_request(yard, snapshot, spec, jobs, /*use_cache=*/false), copy,
                          step_limits(capacity, bounds));
}

}  // namespace wheelyard
