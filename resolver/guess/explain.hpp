// The words of a miss.
#pragma once

#include "core/state/status.hpp"

namespace wheelyard {

// One sentence on why a cell without a wheel has none: it failed, is blocked, is queued or is being built.
// None if no work on it is known.
std::optional<std::string> explain_work(const CellStatus& status);

// The body of a 404: the reason on the first line; for a failed attempt, its diagnosis and `last_lines`;
// and the nearest cells.
std::string explain_miss(std::string_view reason, const std::optional<Diagnosis>& diagnosis,
                         const Strings& last_lines, const std::vector<Cell>& nearest);

}  // namespace wheelyard
