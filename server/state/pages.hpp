// Channel pages, rendered once for each state of the index and the plan.
#pragma once

#include <unordered_map>

#include "resolver/index/channels.hpp"
#include "server/http/conditional.hpp"
#include "service/live_plan.hpp"

namespace wheelyard {

// The channels as of one moment.
class Edition {
 public:
  Edition(std::shared_ptr<const Plan> plan, std::shared_ptr<const WheelIndex> index);

  bool shows(const Plan& plan, const WheelIndex& index) const {
    return plan_.get() == &plan && index_.get() == &index;
  }
  const Channels& channels() const { return channels_; }
  bool has_fork(const std::string& label) const { return forks_.contains(label); }
  Channel arrange(const ChannelName& name, std::span<const CellWheel> cell_wheels) const {
    return arrange_channel(name, cell_wheels, *plan_);
  }
  const WheelIndex& index() const { return *index_; }
  // Renders the page the first time. Keys must come from what exists, not from what a request spells,
  // or the cache has no bound.
  const RenderedPage& page(const std::string& key, const std::function<std::string()>& render);

 private:
  const std::shared_ptr<const Plan> plan_;
  const std::shared_ptr<const WheelIndex> index_;
  const Channels channels_;
  const std::set<std::string> forks_;
  std::mutex mutex_;
  std::unordered_map<std::string, RenderedPage> pages_;
};

class Pages {
 public:
  Pages(Yard& yard, LivePlan& plan) : yard_(yard), plan_(plan) {}

  // Never stale: each call compares it with the yard's revision.
  std::shared_ptr<Edition> current();

 private:
  Yard& yard_;
  LivePlan& plan_;
  std::mutex mutex_;
  std::shared_ptr<Edition> edition_;
};

}  // namespace wheelyard
