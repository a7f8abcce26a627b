#include "builder/cluster/pod_needs.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

constexpr std::string_view kKilledAt = "memory-per-job>";
// For the worker, the build backend, and the Python that imports torch.
constexpr int kOverheadMb = 1024;
constexpr int kLeastPerJobMb = 256;
// Sizes are rounded up to this, so that pods of one package are alike.
constexpr int kGrainMb = 256;
// Without a past attempt, one core is asked for each of these that the recipe expects.
constexpr int kMinutesPerCore = 4;

// Without Arm nodes, what can be cross-compiled is. The rest waits for one, which an autoscaler may bring.
Arch node_arch(const Cell& cell, const NodeKinds& nodes) {
  const bool can_cross = cell.flavour.cuda.is_cpu() || cell.flavour.cuda.major >= 13;
  const bool must_cross = !nodes.cpus.contains(cell.arch) && nodes.cpus.contains(Arch::x86_64);
  return can_cross && must_cross ? Arch::x86_64 : cell.arch;
}

GpuUse gpu_use(const Spec& spec, const Recipe& recipe, CurrentWheel wheel, const NodeKinds& nodes) {
  const bool has_test = !spec.settings->gpu_test.empty() || !recipe.gpu_test.empty();
  if (!has_test || spec.cell.flavour.cuda.is_cpu() || !nodes.with_gpu.contains(spec.cell.arch)) {
    return GpuUse::none;
  }
  return wheel == CurrentWheel::none ? GpuUse::later : GpuUse::now;
}

}  // namespace

PastNeeds past_needs(const WorkRecord& work, const Cell& cell) {
  PastNeeds past;
  for (auto at = work.last_attempts.lower_bound({cell.package, cell.version});
       at != work.last_attempts.end() && at->first.package == cell.package &&
       at->first.version == cell.version;
       ++at) {
    const Attempt& attempt = at->second;
    for (const std::string& id : attempt.repairs) {
      if (!is_memory_repair(id)) continue;
      const auto megabytes =
          std::min<std::int64_t>(parse_count(id.substr(kKilledAt.size())).value_or(0), 1 << 24);
      past.killed_at_mb = std::max(past.killed_at_mb, static_cast<int>(megabytes));
    }
    const auto compile = std::ranges::find(attempt.steps, "compile", &StepCost::step);
    if (attempt.outcome != Outcome::succeeded || compile == attempt.steps.end()) continue;
    // A build that took most files from the cache shows nothing about compiling them.
    if (compile->cache_hits > compile->cache_misses) continue;
    past.files = std::max(past.files, attempt.progress.files_total);
    past.memory_per_job_mb = std::max(past.memory_per_job_mb, static_cast<int>(compile->peak_memory >> 20));
  }
  return past;
}

PodNeeds pod_needs(const Spec& spec, const Recipe& recipe, CurrentWheel wheel, const PastNeeds& past,
                   const NodeKinds& nodes, Capacity most) {
  const int minutes = recipe.cpu_minutes * std::max(1, static_cast<int>(spec.gpus.size()));
  const int cores_to_build = past.files > 0 ? past.files : minutes / kMinutesPerCore;
  const int useful_cores = wheel == CurrentWheel::built ? 1 : cores_to_build;
  const int expected_mb =
      past.memory_per_job_mb > 0 ? past.memory_per_job_mb * 5 / 4 : recipe.memory_per_job_mb;
  const int wanted_mb = std::max({expected_mb, 2 * past.killed_at_mb, kLeastPerJobMb});
  const int per_job_mb = (wanted_mb + kGrainMb - 1) / kGrainMb * kGrainMb;
  const int cores =
      std::clamp(std::min(useful_cores, (most.memory_mb - kOverheadMb) / per_job_mb), 1, most.cores);
  return {.arch = node_arch(spec.cell, nodes),
          .gpu = gpu_use(spec, recipe, wheel, nodes),
          .cores = cores,
          .memory_mb = std::min(most.memory_mb, kOverheadMb + cores * per_job_mb)};
}

std::string memory_repair(int killed_at_mb) {
  return std::string(kKilledAt) + std::to_string(killed_at_mb);
}

bool is_memory_repair(std::string_view id) {
  return id.starts_with(kKilledAt);
}

}  // namespace wheelyard
