#include "scheduler/kubernetes/pod_needs.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

// For the worker, the build backend, and the Python that imports torch.
constexpr int kOverheadMb = 1024;
// Sizes are rounded up to this, so that pods of one package are alike.
constexpr int kGrainMb = 256;
// Without a past attempt, one core is asked for each of these that the recipe expects.
constexpr int kMinutesPerCore = 4;

// Without Arm nodes, what can be cross-compiled is. The rest waits for one, which an autoscaler may bring.
Arch node_arch(const BuildInputs& inputs, const NodeKinds& nodes) {
  const bool must_cross = !nodes.cpus.contains(inputs.cell.arch) && nodes.cpus.contains(Arch::x86_64);
  return must_cross && inputs.can_be_built_on(Arch::x86_64) ? Arch::x86_64 : inputs.cell.arch;
}

GpuUse gpu_use(const BuildInputs& inputs, CurrentWheel wheel, const NodeKinds& nodes) {
  if (inputs.recipe->gpu_test.empty() || !inputs.has_cuda() || !nodes.with_gpu.contains(inputs.cell.arch)) {
    return GpuUse::none;
  }
  return wheel == CurrentWheel::none ? GpuUse::later : GpuUse::now;
}

}  // namespace

PodNeeds pod_needs(const BuildInputs& inputs, CurrentWheel wheel, const PastNeeds& past,
                   const NodeKinds& nodes, Capacity most) {
  const int files = past.measured.files;
  const int cores_to_build = files > 0 ? files : inputs.cpu_minutes() / kMinutesPerCore;
  const int useful_cores = wheel == CurrentWheel::built ? 1 : cores_to_build;
  const int wanted_mb = std::max(past.expected_mb(*inputs.recipe), 2 * past.killed_at_mb);
  const int per_job_mb = (wanted_mb + kGrainMb - 1) / kGrainMb * kGrainMb;
  const int cores =
      std::clamp(std::min(useful_cores, (most.memory_mb - kOverheadMb) / per_job_mb), 1, most.cores);
  return {.arch = node_arch(inputs, nodes),
          .gpu = gpu_use(inputs, wheel, nodes),
          .cores = cores,
          .memory_mb = std::min(most.memory_mb, kOverheadMb + cores * per_job_mb)};
}

}  // namespace wheelyard
