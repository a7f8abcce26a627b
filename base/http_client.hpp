// HTTP requests, through libcurl.
#pragma once

#include <chrono>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelyard {

// In PEM. Without `authority`, the system's certificates are trusted.
struct ClientTls {
  std::string authority;
  std::string certificate;
  std::string key;
  bool verify = true;
};

struct HttpCall {
  std::string method = "GET";
  std::string url;
  Strings headers;  // "Name: value"
  std::string_view body;
  std::string unix_socket;
  std::optional<std::string> proxy;  // empty: none. Unset: as the environment says
  ClientTls tls;
  std::chrono::seconds patience{60};           // how long nothing may move; 0 for no limit
  std::function<void(std::string_view)> take;  // takes the body as it comes, unless the status is an error
  std::function<bool()> go_on;                 // asked at least once a second
};

struct HttpAnswer {
  long status = 0;  // 0 if `go_on` ended the call before there was one
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;  // names in lower case

  std::string header(std::string_view name) const;
};

// There was no whole answer. The message is the cause alone.
class NoAnswer : public Fault {
 public:
  using Fault::Fault;
};

// Follows no redirect. Throws NoAnswer, and whatever a callback throws.
HttpAnswer send_http(const HttpCall& call);

std::string url_escape(std::string_view query_value);

}  // namespace wheelyard
