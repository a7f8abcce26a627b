#include "server/state/response_cache.hpp"

#include "server/http/sites.hpp"

namespace wheelyard {
namespace {

// About what a response's headers and its place in the table take.
constexpr size_t kBytesPerEntry = 1024;

bool is_repeatable(const Request& request) {
  return request.method == "GET" && !is_from_browser(request);
}

// All that a repeatable response, and the check of its caller, may depend on.
const std::string& key_of(const Request& request) {
  thread_local std::string key;
  key.assign(request.path).append(1, '?').append(request.query);
  for (const std::string_view name : {"accept", "user-agent", "if-none-match", "authorization", "host"}) {
    key.append(1, '\n').append(request.header(name));
  }
  return key;
}

}  // namespace

void ResponseCache::remember(const Request& request, const Moment& before, const Response& response) {
  if (!before.writes || before != moment() || !is_repeatable(request)) return;
  const std::string& key = key_of(request);
  const auto* own_text = std::get_if<std::string>(&response.body);
  auto kept = std::make_shared<const Response>(response);
  decltype(responses_) outdated;  // freed outside the lock
  const std::lock_guard lock(mutex_);
  if (moment_ != before || bytes_ > kMaxBytes) {
    outdated.swap(responses_);
    moment_ = before;
    bytes_ = 0;
  }
  bytes_ += kBytesPerEntry + key.size() + (own_text ? own_text->size() : 0);
  responses_.emplace(key, std::move(kept));
}

SharedResponse ResponseCache::recall(const Request& request) {
  if (!is_repeatable(request)) return nullptr;
  const std::string& key = key_of(request);
  const Moment now = moment();
  std::unique_lock lock(mutex_);
  const auto found = responses_.find(key);
  if (found == responses_.end() || moment_ != now) return nullptr;
  SharedResponse response = found->second;
  lock.unlock();
  response->on_repeat();
  return response;
}

}  // namespace wheelyard
