// Channel pages, rendered once for each state of the shelf and the plan.
#pragma once

#include <unordered_map>

#include "builder/schedule/live_plan.hpp"
#include "resolver/channels.hpp"
#include "server/conditional.hpp"

namespace wheelyard {

// The channels as of one moment.
class Edition {
 public:
  Edition(std::shared_ptr<const Plan> plan, std::shared_ptr<const Shelf> shelf);

  bool shows(const Plan& plan, const Shelf& shelf) const {
    return plan_.get() == &plan && shelf_.get() == &shelf;
  }
  const Channels& channels() const { return channels_; }
  const Shelf& shelf() const { return *shelf_; }
  // Renders the page the first time. Keys must come from what exists, not from what a request spells,
  // or the cache has no bound.
  const RenderedPage& page(const std::string& key, const std::function<std::string()>& render);

 private:
  const std::shared_ptr<const Plan> plan_;
  const std::shared_ptr<const Shelf> shelf_;
  const Channels channels_;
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
