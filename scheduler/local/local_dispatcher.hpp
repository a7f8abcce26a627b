// Builds on this machine: a thread for each cell that the policy starts.
#pragma once

#include <future>

#include "scheduler/local/executor.hpp"
#include "scheduler/local/lookahead.hpp"
#include "scheduler/queue/dispatcher.hpp"

namespace wheelyard {

class LocalDispatcher : public Dispatcher {
 public:
  LocalDispatcher(Yard& yard, std::shared_ptr<Executor> executor, Capacity capacity);

  void take_over() override;
  // Stops what runs. Those cells stay queued.
  void step_down() override;
  size_t horizon() const override;
  std::optional<DispatchNews> news() override;
  std::map<Cell, std::string> offer(const Offer& offer) override;
  void stop(const Cell& cell) override;

 private:
  struct Running {
    Claim claim;
    BuildKey key;
    std::stop_source stop;
    std::future<Outcome> outcome;
  };

  void start(const Claim& claim, const Offer& offer);

  Yard& yard_;
  std::shared_ptr<Executor> executor_;
  Capacity capacity_;
  std::map<Cell, Running> running_;
  bool has_started_ = false;  // since the last news
  std::optional<Lookahead> lookahead_;
};

}  // namespace wheelyard
