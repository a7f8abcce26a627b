// Where `build` and `serve` have their cells built: on this machine, or on a cluster.
#pragma once

#include "cli/options/build_options.hpp"
#include "scheduler/kubernetes/grouping.hpp"

namespace wheelyard {

struct ExecutorOptions {
  std::string kind = "local";
  Path kubeconfig;
  std::string space;
  std::string pod_template = "wheelyard-worker";
  ClusterLimits limits;

  void add_arguments(std::vector<Argument>& arguments);
  // Throws InputError for a wrong value.
  void check() const;
  // Throws Error, with the remedy, if the machine or the cluster cannot be used.
  std::unique_ptr<Dispatcher> make_dispatcher(Yard& yard, const BuildOptions& build) const;
};

}  // namespace wheelyard
