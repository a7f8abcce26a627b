#include "server/state/pages.hpp"

#include "store/records/wheels.hpp"

namespace wheelyard {

Edition::Edition(std::shared_ptr<const Plan> plan, std::shared_ptr<const WheelIndex> index)
    : plan_(std::move(plan)),
      index_(std::move(index)),
      channels_(list_channels(*plan_, *index_)),
      forks_(list_forks(*plan_, *index_)) {}

const RenderedPage& Edition::page(const std::string& key, const std::function<std::string()>& render) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = pages_.find(key); found != pages_.end()) return found->second;
  }
  RenderedPage rendered(render());
  const std::lock_guard lock(mutex_);
  return pages_.emplace(key, std::move(rendered)).first->second;
}

std::shared_ptr<Edition> Pages::current() {
  const auto plan = plan_.current();
  const auto index = load_wheel_index(yard_);
  const std::lock_guard lock(mutex_);
  if (!edition_ || !edition_->shows(*plan, *index)) edition_ = std::make_shared<Edition>(plan, index);
  return edition_;
}

}  // namespace wheelyard
