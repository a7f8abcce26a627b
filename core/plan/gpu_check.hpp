// What a machine with a GPU is told to do with a cell's wheel.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace wheelyard {

struct GpuCheck {
  std::string command;   // the `gpu_test`; empty if the device code is only loaded
  std::string test_key;  // changes with the command, and is empty with it
  Strings imports;
  Strings preload;
  Strings requirements;
};

// From the shipped recipe alone, for a cell that the matrix would not build.
GpuCheck gpu_check(const Plan& plan, const Cell& cell);

}  // namespace wheelyard
