// What the pod that builds a cell asks Kubernetes for. Pure.
#pragma once

#include <set>

#include "builder/host/machine.hpp"
#include "builder/worker/protocol.hpp"
#include "core/state/status.hpp"

namespace wheelyard {

// What the cluster's nodes offer.
struct NodeKinds {
  std::set<Arch> cpus;
  std::set<Arch> with_gpu;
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
PodNeeds pod_needs(const BuildInputs& inputs, CurrentWheel wheel, const PastNeeds& past,
                   const NodeKinds& nodes, Capacity most);

}  // namespace wheelyard
