#pragma once

#include "store/yard.hpp"

namespace wheelyard {

// Opens yard.db anew and reads from it, since an open connection answers from its cache, and outlives its
// file. Throws Error if the file is gone, is another yard's or cannot be read.
void probe_yard(const Yard& yard);

}  // namespace wheelyard
