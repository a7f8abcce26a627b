// Demand by the day, for charts.
#pragma once

#include <map>

#include "core/state/wheel_index.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Tally {
  std::int64_t downloads = 0;
  std::int64_t misses = 0;  // by day only
  // For each download, the CPU time of the longest compile that this yard made of that release, flavour and
  // CPU: the other Pythons reuse its objects, and a user has none. A release that was only imported adds 0.
  double saved_cpu_seconds = 0;
};

struct History {
  std::map<UnixTime, Tally> days;  // by their start in UTC, with the empty ones
  std::map<PackageName, Tally> packages;
};

// The last `days` days, today included.
History load_history(Yard& yard, int days);

}  // namespace wheelyard
