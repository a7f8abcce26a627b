// Builds on a Kubernetes cluster: a Job for each group of sibling cells. Stepping down leaves them running.
#pragma once

#include "scheduler/kubernetes/credentials.hpp"
#include "scheduler/kubernetes/grouping.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct ClusterSettings {
  ClusterAccess access;
  std::string owner;  // tells this yard's Jobs from another's
  std::string pod_template;
  ClusterLimits limits;
  Bounds bounds;
  bool use_cache = true;
};

// Throws Error if the API server refuses the credentials or lacks the template. That it is away is no error.
std::unique_ptr<Dispatcher> open_cluster(Yard& yard, ClusterSettings settings);

}  // namespace wheelyard
