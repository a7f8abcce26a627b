// Amounts as people type them: a number, which may have a fraction, and a unit in either case.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wheelyard {

std::optional<std::int64_t> parse_size(std::string_view text);  // bytes, from 500MB, "1.5 TiB", 20G or 0
std::optional<std::int64_t> parse_age(std::string_view text);   // seconds, from 36h, 30d, "8 weeks" or 0

}  // namespace wheelyard
