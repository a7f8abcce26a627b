#include "server/pages.hpp"

#include "store/wheels.hpp"

namespace wheelyard {

Edition::Edition(std::shared_ptr<const Plan> plan, std::shared_ptr<const Shelf> shelf)
    : plan_(std::move(plan)), shelf_(std::move(shelf)), channels_(list_channels(*plan_, *shelf_)) {}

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
  const auto shelf = load_shelf(yard_);
  const std::lock_guard lock(mutex_);
  if (!edition_ || !edition_->shows(*plan, *shelf)) edition_ = std::make_shared<Edition>(plan, shelf);
  return edition_;
}

}  // namespace wheelyard
