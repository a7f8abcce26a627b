#pragma once

#include <cstdint>
#include <string>

namespace wheelyard {

using UnixTime = std::int64_t;  // seconds

UnixTime now();
std::string format_time(UnixTime time);  // "2026-12-25T12:00:00Z"

}  // namespace wheelyard
