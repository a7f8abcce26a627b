// Takes what `python -m wheelyard test` reports, over HTTP or from a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/documents/gpu_report.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Receipt {
  Cell cell;
  std::string sha256;
  std::string why_ignored;  // empty if the run was recorded

  Json view() const;
};

// A receipt for each run. A run counts only for the very wheel that it names.
std::vector<Receipt> record_gpu_runs(Yard& yard, const std::vector<ReportedRun>& runs,
                                     std::string_view actor);

}  // namespace wheelyard
