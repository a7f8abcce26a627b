// Runs attempts on this machine, and records them in the yard.
#pragma once

#include <stop_token>

#include "builder/attempt/pipeline.hpp"
#include "builder/sandbox/sandbox.hpp"
#include "core/state/attempt.hpp"
#include "core/state/snapshot.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Assignment {
  Spec spec;
  std::shared_ptr<const Plan> plan;
  int jobs = 1;
  bool last_try = false;  // a fault of the infrastructure now blocks the cell, rather than queueing it again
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
  virtual void fetch_ahead(const Snapshot& /*snapshot*/, const Spec& /*spec*/,
                           const std::function<bool()>& /*should_stop*/) {}
};

class LocalExecutor : public Executor {
 public:
  LocalExecutor(Yard& yard, std::unique_ptr<Sandbox> sandbox, Limits limits, bool use_cache);

  void take_over() override;
  Outcome execute(const Assignment& assignment, std::stop_token stop) override;
  void fetch_ahead(const Snapshot& snapshot, const Spec& spec,
                   const std::function<bool()>& should_stop) override;

 private:
  Yard& yard_;
  std::unique_ptr<Sandbox> sandbox_;
  BuildSite site_;
  bool use_cache_;
};

}  // namespace wheelyard
