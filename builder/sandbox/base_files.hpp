#pragma once

#include "builder/cache/leases.hpp"
#include "builder/host/reporter.hpp"

namespace wheelyard {

// The folder with the base image's usr/ and etc/. It is made into the cache when it is missing or damaged,
// which needs neither Docker nor root. Throws Fault.
Path base_files(const Path& cache, CacheLeases& leases, Reporter& reporter);

}  // namespace wheelyard
