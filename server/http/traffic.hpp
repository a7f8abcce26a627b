// What a server has done since it started, for /metrics.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>

namespace wheelyard {

// In place of a status, for a request that is answered later.
constexpr int kHeld = 0;

class Traffic {
 public:
  using Count = std::atomic<std::int64_t>;
  using Kind = std::tuple<std::string_view, std::string_view, int>;  // a route's pattern and method; a status

  // The count stays where it is, so that it can be raised again without a search.
  Count& requests(const Kind& kind) {
    const std::lock_guard lock(mutex_);
    return requests_[kind];
  }
  std::map<Kind, std::int64_t> all_requests() {
    const std::lock_guard lock(mutex_);
    return {requests_.begin(), requests_.end()};
  }

  Count connections = 0;
  Count streams = 0;
  Count sent_bytes = 0;

 private:
  std::mutex mutex_;
  std::map<Kind, Count> requests_;
};

}  // namespace wheelyard
