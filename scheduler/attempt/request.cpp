#include "scheduler/attempt/request.hpp"

#include <algorithm>

#include "scheduler/attempt/donors.hpp"
#include "store/records/attempts.hpp"

namespace wheelyard {
namespace {

PublishedWheel published(const CellWheel& cell_wheel) {
  return {{cell_wheel.wheel->name, cell_wheel.wheel->sha256},
          cell_wheel.cell,
          cell_wheel.origin,
          cell_wheel.build_notes};
}

}  // namespace

BuildRequest make_request(Yard& yard, const Snapshot& snapshot, const Spec& spec, int jobs, bool use_cache) {
  const WheelIndex& index = *snapshot.index;
  BuildRequest request{spec, jobs, use_cache, pythons_left(spec, *snapshot.plan, index)};
  request.workarounds = remembered_workarounds(yard, spec.cell);
  request.workarounds.killed_at_mb.reset();  // it sizes a pod, and no build
  const CellWheel* served = index.served(spec.cell);
  request.rivals = find_rivals(spec.cell, *snapshot.plan, index);
  const auto& queue = snapshot.work->queue;
  const auto entry = std::ranges::find(queue, spec.cell, &QueueEntry::cell);
  if (served != nullptr && entry != queue.end() && entry->replaces == served->wheel->id) return request;
  if (served != nullptr && served->is_current(spec)) request.current = published(*served);
  if (const CellWheel* donor = use_cache ? find_donor(spec, index) : nullptr)
    request.donor = published(*donor);
  return request;
}

}  // namespace wheelyard
