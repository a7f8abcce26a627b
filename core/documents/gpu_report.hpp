// What `python -m wheelyard test` is told, and the report that it gives back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "core/plan/gpu_check.hpp"
#include "core/state/gpu_runs.hpp"

namespace wheelyard {

constexpr std::int64_t kLargestGpuReport = 1 << 20;

struct ReportedRun {
  Cell cell;
  std::string sha256;  // of the wheel
  GpuRun run;
};

// Throws InputError, naming `source`.
std::vector<ReportedRun> parse_gpu_report(std::string_view text, const std::string& source);

Json gpu_check_view(const GpuCheck& check);
Json gpu_runs_view(const std::vector<GpuRun>& runs);
// One of them. Its time is `finished`, or else the present. Throws InputError or Json::exception.
GpuRun read_gpu_run(const Json& view);

}  // namespace wheelyard
