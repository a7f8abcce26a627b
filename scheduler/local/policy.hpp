// Which waiting cells start now, and with how many jobs. Pure.
#pragma once

#include "builder/host/machine.hpp"
#include "scheduler/queue/dispatcher.hpp"

namespace wheelyard {

struct Decision {
  std::vector<Claim> start;
  std::map<Cell, std::string> waiting_on;
};

// `waiting` is in the queue's order.
//
// A build spends long stretches on one core, so several run at once and their jobs add up to twice the
// cores. Of a release's cells for one CUDA and CPU, the first of each flavour runs without the others, which
// may then share its objects, its device code or its wheel.
// One more than usual may run if somebody is waiting for it.
Decision decide(const std::vector<Claim>& waiting, std::vector<Claim> running, Capacity capacity);

}  // namespace wheelyard
