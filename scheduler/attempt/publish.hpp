// After an attempt, wherever it ran.
#pragma once

#include "builder/attempt/request.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Records the result's wheels and checks: it publishes a new wheel, and lets one that the yard has serve the
// cell. Calling it again for the same result changes nothing more. `attempt` has the result's report.
void publish_result(Yard& yard, const Spec& spec, const Attempt& attempt, const BuildResult& result);

// After a fault on a cell's last try.
void block_for_now(AttemptReport& report);
// The last line of an attempt's log.
void log_outcome(Yard& yard, const Attempt& attempt);

}  // namespace wheelyard
