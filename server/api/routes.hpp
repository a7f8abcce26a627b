#pragma once

#include <vector>

#include "server/routing/route.hpp"

namespace wheelyard {

// Those under /api/v1/, but for the guess.
std::vector<Route> api_routes();

}  // namespace wheelyard
