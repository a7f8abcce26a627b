#include "scheduler/attempt/past_needs.hpp"

#include <algorithm>

namespace wheelyard {

int PastNeeds::expected_mb(const Recipe& recipe) const {
  constexpr int kLeastMb = 256;
  const auto measured_mb = static_cast<int>(measured.peak_memory >> 20);
  return std::max(measured.is_whole ? kLeastMb : recipe.memory_per_job_mb, measured_mb * 5 / 4);
}

const PastNeeds& PastAttempts::needs_of(const Cell& cell) {
  const bool is_cpu = cell.flavour.cuda.is_cpu();
  const auto [known, is_new] = known_.try_emplace({cell.package, cell.version, is_cpu});
  PastNeeds& past = known->second;
  if (!is_new) return past;
  for (auto at = work_.last_attempts.lower_bound({cell.package, cell.version});
       at != work_.last_attempts.end() && at->first.package == cell.package &&
       at->first.version == cell.version;
       ++at) {
    const Attempt& attempt = at->second;
    if (attempt.cell.flavour.cuda.is_cpu() != is_cpu) continue;
    past.killed_at_mb = std::max(past.killed_at_mb, attempt.workarounds.killed_at_mb.value_or(0));
    const auto size = work_.compile_sizes.find(attempt.cell);
    if (size != work_.compile_sizes.end()) past.measured.include(size->second);
  }
  return past;
}

}  // namespace wheelyard
