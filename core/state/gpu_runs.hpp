// What machines with a GPU have reported of a wheel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "core/state/checks.hpp"

namespace wheelyard {

// The checks on one model of GPU.
struct GpuRun {
  std::string gpu;         // "NVIDIA H100 80GB HBM3"
  std::string capability;  // "9.0"
  std::string driver;
  std::string test_key;  // of the `gpu_test` that was tried, as in GpuCheck
  std::vector<Check> checks;
  UnixTime time = 0;

  // Failed if any check failed, and otherwise the result of its last check.
  Check::Result result() const;
  bool has(std::string_view check, Check::Result result) const;
};

// Joins each GPU's runs into one, without the results of any test but today's. `runs` are oldest first.
std::vector<GpuRun> current_runs(const std::vector<GpuRun>& runs, const std::string& test_key);

// "ran on H100 80GB HBM3", "failed on A10; ran on L4" or "not run".
std::string gpu_summary(const std::vector<GpuRun>& runs, Evidence evidence);

// "its gpu_test failed on H100 80GB HBM3: WHY", or empty.
std::string gpu_failure(const std::vector<GpuRun>& runs);

}  // namespace wheelyard
