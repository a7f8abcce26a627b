// Which cells need work.
#pragma once

#include "core/state/status.hpp"
#include "store/yard.hpp"

namespace wheelyard {

enum class Retry {
  nothing,
  unfetched,  // cells that were blocked by what may pass
  blocked,    // also those that this machine cannot build, in case the program has changed
  all,        // failures and yanked wheels too
};

// A cell needs work if it is not green and is planned, or was built on demand and has gone out of date.
// A failure sticks, and so does a yank, since the same spec would give the same wheel.
bool needs_work(const CellStatus& status, const WheelIndex& index, Retry retry);

// Its last attempt made a wheel of this spec, and that is gone.
bool was_yanked_and_collected(const CellStatus& status, const WheelIndex& index);

QueueEntry queue_entry(const Spec& spec, Priority priority);
// Queues those of the cells that need work.
void queue_backlog(Yard& yard, const WheelIndex& index, const std::vector<CellStatus>& statuses,
                   Priority priority, Retry retry);

}  // namespace wheelyard
