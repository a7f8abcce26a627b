// What the pod that builds a cell asks Kubernetes for. Pure.
#pragma once

#include <set>

#include "builder/schedule/machine.hpp"
#include "core/status.hpp"

namespace wheelyard {

// What the cluster's nodes offer.
struct NodeKinds {
  std::set<Arch> cpus;
  std::set<Arch> with_gpu;
};

// A GPU would stand idle through hours of compiling, so a `gpu_test` gets a short Job of its own.
enum class GpuUse {
  none,
  later,  // the wheel is published as unverified, which brings the cell back to the queue
  now,
};

struct PodNeeds {
  Arch arch = Arch::x86_64;  // of the node
  GpuUse gpu = GpuUse::none;
  int cores = 1;  // and as many compiler jobs
  int memory_mb = 0;

  auto operator<=>(const PodNeeds&) const = default;
};

// What earlier attempts at one release of a package showed. A figure is 0 where they showed nothing.
struct PastNeeds {
  int files = 0;
  int memory_per_job_mb = 0;
  int killed_at_mb = 0;  // the most memory for each job with which a pod was killed
};

PastNeeds past_needs(const WorkRecord& work, const Cell& cell);

// What the cell has already.
enum class CurrentWheel {
  none,
  imported,  // it is verified, and built if it fails
  built,     // it is only verified
};

// `most` bounds one pod.
PodNeeds pod_needs(const Spec& spec, const Recipe& recipe, CurrentWheel wheel, const PastNeeds& past,
                   const NodeKinds& nodes, Capacity most);

// An attempt carries this among its repairs once a pod of that size was killed for memory.
std::string memory_repair(int killed_at_mb);
bool is_memory_repair(std::string_view id);

}  // namespace wheelyard
