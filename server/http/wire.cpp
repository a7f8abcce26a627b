#include "server/http/wire.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/serializer.hpp>

namespace wheelyard {
namespace {

namespace http = boost::beast::http;

std::string_view http_date() {
  thread_local std::time_t formatted = 0;
  thread_local std::array<char, 40> text{};
  if (const std::time_t second = std::time(nullptr); second != formatted) {
    std::tm parts{};
    std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&second, &parts));
    formatted = second;
  }
  return text.data();
}

}  // namespace

std::string response_head(const Response& response, bool keep_alive) {
  http::response<http::empty_body> message;
  message.result(response.status);
  if (std::string phrase = response.phrase; !phrase.empty()) {
    std::ranges::replace_if(phrase, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    message.reason(phrase);
  }
  message.insert(http::field::date, http_date());
  for (auto [name, value] : response.headers) {
    std::ranges::replace_if(value, [](unsigned char c) { return c < ' '; }, ' ');
    message.insert(name, value);
  }
  if (response.status != 204 && response.status != 304) {
    const auto* stream = std::get_if<Stream>(&response.body);
    message.content_length(stream ? stream->size : std::ssize(response.text()));
  }
  message.insert(http::field::connection, keep_alive ? "keep-alive" : "close");

  std::string head;
  boost::beast::error_code never;
  http::response_serializer<http::empty_body>(message).next(
      never, [&](auto&, const auto& buffers) { head = boost::beast::buffers_to_string(buffers); });
  return head;
}

}  // namespace wheelyard
