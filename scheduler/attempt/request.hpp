// Before an attempt, wherever it runs.
#pragma once

#include "builder/attempt/request.hpp"
#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// With what the yard knows that may spare the builder work: workarounds, a current wheel, a donor.
BuildRequest make_request(Yard& yard, const Snapshot& snapshot, const Spec& spec, int jobs, bool use_cache);

}  // namespace wheelyard
