// What an operator may do to a cell. Each is audited, or else refused.
#pragma once

#include <optional>

#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Queues a cell again, even if it has failed or its wheel was yanked.
std::optional<Refusal> retry_cell(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                  std::string_view actor);
// Queues a cell that has a spec to be compiled, whatever wheel it has. That wheel serves until then.
void rebuild_cell(Yard& yard, const CellStatus& status, std::string_view actor);

std::optional<Refusal> cancel_cell(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                   std::string_view actor);
// To the front of the queue.
std::optional<Refusal> move_cell_up(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                    std::string_view actor);

}  // namespace wheelyard
