// The calls of a cluster's pods. Each carries a Job's ticket or an attempt's token, and no other token opens
// them.
#pragma once

#include "server/routing/route.hpp"

namespace wheelyard {

std::vector<Route> worker_routes();

}  // namespace wheelyard
