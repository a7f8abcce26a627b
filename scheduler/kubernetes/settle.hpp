// From a pod's result to the yard's record. Only the scheduler does this, one result at a time.
#pragma once

#include "core/plan/plan.hpp"
#include "store/records/jobs.hpp"

namespace wheelyard {

// Checks and publishes the result's wheel, if it has one, and returns the attempt as it has ended.
// After a crash it may be called again for the same result: the wheel is published once.
Attempt accept_result(Yard& yard, const Plan& plan, const JobResult& result);

// Gives a begun cell a result in its worker's place, unless it has one.
void end_attempt(Yard& yard, AttemptId attempt, Outcome outcome, const std::string& reason,
                 bool out_of_memory = false);

}  // namespace wheelyard
