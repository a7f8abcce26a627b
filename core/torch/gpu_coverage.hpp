// Which device code runs on which GPU. `device` is a compute capability: 90 for 9.0.
#pragma once

#include "core/torch/axes.hpp"

namespace wheelyard {

// `cuda` made the code, if that is known.
bool cubin_runs_on(Gpu code, int device, Cuda cuda = {});
bool ptx_runs_on(Gpu code, int device);

}  // namespace wheelyard
