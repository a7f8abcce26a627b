#include "server/http/http.hpp"

#include <algorithm>
#include <utility>

#include "base/escape.hpp"

namespace wheelyard {
namespace {

std::string_view find_header(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace

Request Request::from_target(std::string method, std::string_view target) {
  const size_t mark = target.find('?');
  Request request{.method = std::move(method), .path = std::string(target.substr(0, mark))};
  if (mark != std::string_view::npos) request.query = target.substr(mark + 1);
  return request;
}

std::string_view Request::header(std::string_view name) const {
  return find_header(headers, name);
}

Strings Request::parameters(std::string_view name) const {
  Strings values;
  for (const std::string_view field : split(query, '&')) {
    const size_t equals = field.find('=');
    if (field.substr(0, equals) != name) continue;
    values.push_back(equals == std::string_view::npos ? "" : percent_decode(field.substr(equals + 1)));
  }
  return values;
}

std::optional<std::string> Request::parameter(std::string_view name) const {
  Strings values = parameters(name);
  if (values.empty()) return std::nullopt;
  return std::move(values.back());
}

std::string Request::root() const {
  std::string way;
  for (auto depth = std::ranges::count(path, '/'); depth > 1; --depth) way += "../";
  return way.empty() ? "./" : way;
}

std::string_view Response::header(std::string_view name) const {
  return find_header(headers, name);
}

std::string_view Response::text() const {
  if (const auto* own = std::get_if<std::string>(&body)) return *own;
  if (const auto* shared = std::get_if<SharedText>(&body)) return **shared;
  return {};
}

Response make_response(int status, std::string_view content_type, std::string body) {
  return {status,
          {{"Content-Type", std::string(content_type)},
           {"Cache-Control", "no-cache"},
           {"X-Content-Type-Options", "nosniff"}},
          std::move(body)};
}

Response text_response(int status, std::string_view text) {
  return make_response(status, "text/plain; charset=utf-8",
                       std::string(text) + (text.ends_with('\n') ? "" : "\n"));
}

Response json_response(int status, std::string json) {
  return make_response(status, "application/json", std::move(json));
}

Response redirect(int status, std::string location) {
  return {status, {{"Location", std::move(location)}, {"Cache-Control", "no-cache"}}, {}};
}

Response repeatable(Response response, std::function<void()> on_repeat) {
  response.on_repeat = std::move(on_repeat);
  return response;
}

void Wait::answer(Response response) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(answered_, true)) return;
  if (deliver_) {
    std::exchange(deliver_, nullptr)(std::move(response));
  } else {
    early_ = std::move(response);
  }
}

void Wait::on_answer(std::function<void(Response)> deliver) {
  const std::lock_guard lock(mutex_);
  if (early_) {
    deliver(*std::exchange(early_, std::nullopt));
  } else {
    deliver_ = std::move(deliver);
  }
}

}  // namespace wheelyard
