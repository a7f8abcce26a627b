#pragma once

#include <optional>

#include "core/state/attempt.hpp"

namespace wheelyard {

// The workarounds for one more try, if any is left for this cause. Each only moves one way, so tries are few.
std::optional<Workarounds> next_workarounds(Workarounds tried, const Diagnosis& diagnosis, int jobs);

}  // namespace wheelyard
