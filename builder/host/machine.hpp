// What this machine has to give.
#pragma once

#include "base/files.hpp"

namespace wheelyard {

struct Capacity {
  int cores = 1;
  int memory_mb = 4096;
};

// The cores that this process may use, and most of the memory.
Capacity this_machine();

// DATA/cache, absolute, made if need be. Throws Error, with the remedy, if it cannot be written to, cannot
// run programs or is all but full, and warns if one toolchain would not fit.
Path usable_cache(const Path& data);

}  // namespace wheelyard
