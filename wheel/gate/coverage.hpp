// Which of a cell's GPUs a wheel's device code runs on, module by module and file by file.
#pragma once

#include <vector>

#include "wheel/contents.hpp"

namespace wheelyard {

// Those on which any of its own device code runs.
std::vector<Gpu> covered_gpus(const WheelContents& wheel, const std::vector<Gpu>& gpus, Cuda cuda);

// What its modules lack, as "demo/_hopper.so has no code for 8.0".
Strings coverage_notes(const WheelContents& wheel, const std::vector<Gpu>& gpus, Cuda cuda);

}  // namespace wheelyard
