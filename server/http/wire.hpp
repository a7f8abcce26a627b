// A response's status line and headers as bytes.
#pragma once

#include "server/http/http.hpp"

namespace wheelyard {

// Adds Date, Content-Length and Connection. No header's value can end its line.
std::string response_head(const Response& response, bool keep_alive);

}  // namespace wheelyard
