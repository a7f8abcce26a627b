// Whole responses, kept for as long as neither the yard nor the plan has changed at all. Telling that takes
// no system call, so a socket's thread can answer a request that was answered before.
#pragma once

#include <unordered_map>

#include "server/http/http.hpp"
#include "service/live_plan.hpp"
#include "store/sqlite/write_lock.hpp"

namespace wheelyard {

class ResponseCache {
 public:
  static constexpr size_t kMaxBytes = 8 << 20;  // past this it starts afresh

  struct Moment {
    std::optional<std::uint64_t> writes;  // empty during a write
    std::shared_ptr<const Plan> plan;

    bool operator==(const Moment&) const = default;
  };

  ResponseCache(const Yard& yard, LivePlan& plan) : writes_(yard.folder()), plan_(plan) {}

  Moment moment() const { return {writes_.quiet_count(), plan_.current()}; }
  // For a response with an `on_repeat`. `before` was taken before anything was read for it.
  void remember(const Request& request, const Moment& before, const Response& response);
  // Also calls its `on_repeat`. Null if there is none that is still true.
  SharedResponse recall(const Request& request);

 private:
  const WriteLock writes_;  // never taken: only its count is read
  LivePlan& plan_;
  std::mutex mutex_;
  Moment moment_;
  std::unordered_map<std::string, SharedResponse> responses_;
  size_t bytes_ = 0;
};

}  // namespace wheelyard
