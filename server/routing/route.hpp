#pragma once

#include <functional>

#include "server/routing/access.hpp"

namespace wheelyard {

// A handler is a plain function that runs on a worker thread and may block briefly.
struct Route {
  std::string method;  // GET also takes HEAD
  // "/files/{sha256}/{file}". A {name} takes one part of the path, and a last {name...} all the rest.
  std::string pattern;
  std::function<Reply(const Request&, Context&)> handler;  // it may also return a plain Response
  Access access = method == "GET" ? Access::read : Access::admin;
  BodyRule body;
};

}  // namespace wheelyard
