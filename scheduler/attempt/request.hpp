// Before an attempt, wherever it runs.
#pragma once

#include "builder/attempt/pipeline.hpp"
#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// For a wheel that a request names. Throws Error if it is gone.
void copy_named_wheel(Yard& yard, const WheelFile& wheel, const Path& to);

// For work on a request outside an attempt.
SideHooks side_hooks(Yard& yard, std::function<bool()> should_stop);

// With what the yard knows that may spare the builder work: workarounds, a current wheel, a donor.
BuildRequest make_request(Yard& yard, const Snapshot& snapshot, const Spec& spec, int jobs, bool use_cache);

}  // namespace wheelyard
