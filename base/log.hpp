// The program's own log, on standard error. An attempt's log is in the yard: see store/records/logs.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wheelyard {

using LogFields = std::vector<std::pair<std::string_view, std::variant<std::string, std::int64_t>>>;

void log_info(std::string_view message, const LogFields& fields = {});
void log_warning(std::string_view message, const LogFields& fields = {});

// From now on each entry is a line of JSON with `time`, `level`, `message` and its fields. Call it before
// there are threads.
void start_json_log();
bool is_json_log();

}  // namespace wheelyard
