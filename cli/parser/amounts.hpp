// Options that take a count, a size or a length of time. Each throws InputError, and names the flag.
#pragma once

#include <cstdint>

#include "cli/parser/command.hpp"

namespace wheelyard {

void require_range(const char* flag, int value, int least, int most);
std::int64_t read_size(std::string_view flag, const std::string& text);
std::int64_t read_seconds(std::string_view flag, const std::string& text);
std::int64_t read_cache_budget(const std::string& text);  // a bare number is in GB

// These take any unit, and keep `target` in the one of their name, which is also what a bare number means.
Argument mebibytes_argument(const char* flag, int& target, int least, const char* help);
Argument minutes_argument(const char* flag, int& target, const char* help);

}  // namespace wheelyard
