#pragma once

#include <chrono>
#include <vector>

#include "server/http/sites.hpp"

namespace wheelyard {

struct ServerOptions {
  std::chrono::seconds hold = std::chrono::hours(4);  // how long a guess may wait for its build
  int held_requests = 4096;                           // at once
  bool is_private = false;                            // reading and requesting need a token too
  bool has_tls = false;
  bool log_requests = false;
  std::vector<PublicUrl> urls;
};

}  // namespace wheelyard
