// Runs attempts on the machine that it is on: the server's, or a pod of a cluster.
#pragma once

#include <stop_token>

#include "builder/sandbox/sandbox.hpp"
#include "builder/schedule/machine.hpp"
#include "core/attempt.hpp"
#include "core/plan.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Assignment {
  Spec spec;
  std::shared_ptr<const Plan> plan;
  int jobs = 1;
  bool last_try = false;  // a fault of the infrastructure now blocks the cell, rather than queueing it again
  std::optional<int> pythons_left;  // as in Order, for a pod, whose plan has no cells
};

class Executor {
 public:
  virtual ~Executor() = default;
  // Called once, when this process becomes the yard's scheduler: clears away what the last one left.
  virtual void take_over() = 0;
  // Runs one attempt and records it in the yard. Called from several threads at once.
  virtual Outcome execute(const Assignment& assignment, std::stop_token stop) = 0;
  // Gets the source and the toolchain of an attempt that is to come. It records nothing, and throws Error
  // or Stopped if it does not finish.
  virtual void fetch_ahead(const Assignment& /*assignment*/, std::stop_token /*stop*/) {}
};

// What the operator allows a build, wherever it runs.
struct Bounds {
  int time_limit_minutes = 0;
  int disk_limit_mb = 0;
  std::int64_t cache_bytes = 0;
};

Limits step_limits(Capacity capacity, Bounds bounds);

class LocalExecutor : public Executor {
 public:
  LocalExecutor(Yard& yard, std::unique_ptr<Sandbox> sandbox, Limits limits, bool use_cache);

  void take_over() override;
  Outcome execute(const Assignment& assignment, std::stop_token stop) override;
  void fetch_ahead(const Assignment& assignment, std::stop_token stop) override;

 private:
  Yard& yard_;
  std::unique_ptr<Sandbox> sandbox_;
  Limits limits_;
  bool use_cache_;
};

}  // namespace wheelyard
