#include "service/compare.hpp"

#include <algorithm>

#include "builder/cache/import_scratch.hpp"
#include "scheduler/attempt/request.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {

Comparison compare_cell(Yard& yard, const Snapshot& snapshot, const CellStatus& status, const SideSite& site,
                        const std::function<bool()>& should_stop, Capacity capacity, Bounds bounds) try {
  const Spec& spec = status.spec.value();
  const Wheel& wheel = *status.cell_wheel.value().wheel;
  const ImportScratch scratch(yard.folder());
  const Path copy = scratch.path() / wheel.name.str();
  copy_wheel(yard, wheel.id, copy);
  const int jobs = std::clamp(capacity.memory_mb / spec.recipe->memory_per_job_mb, 1, capacity.cores);
  return compare_with_plain_build(make_request(yard, snapshot, spec, jobs, /*use_cache=*/false), copy,
                                  site.site(step_limits(capacity, bounds)), side_hooks(yard, should_stop));
} catch (const Stopped&) {
  throw Error("the comparison was stopped");
}

}  // namespace wheelyard
