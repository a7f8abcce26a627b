#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace wheelyard {

using Json = nlohmann::json;

// Keys come out sorted. Bytes that are not UTF-8, as logs have, become U+FFFD.
std::string dump(const Json& value, int indent = -1);

}  // namespace wheelyard
