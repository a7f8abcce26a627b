#include "base/log.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/json.hpp"

namespace wheelyard {
namespace {

bool json_log = false;

spdlog::logger& logger() {
  static const auto instance = [] {
    auto made = spdlog::stderr_color_mt("wheelyard");
    made->set_pattern("%T %^%l%$: %v");
    return made;
  }();
  return *instance;
}

// In both forms a field's value is written as JSON, so that it cannot end its line.
void write_entry(spdlog::level::level_enum level, std::string_view message, const LogFields& fields) {
  std::string line = json_log ? dump(message) : std::string(message);
  for (const auto& [name, value] : fields) {
    const std::string text = std::visit([](const auto& held) { return dump(held); }, value);
    line += json_log ? fmt::format(R"(,"{}":{})", name, text) : fmt::format(" {}={}", name, text);
  }
  logger().log(level, std::string_view(line));
}

}  // namespace

void log_info(std::string_view message, const LogFields& fields) {
  write_entry(spdlog::level::info, message, fields);
}

void log_warning(std::string_view message, const LogFields& fields) {
  write_entry(spdlog::level::warn, message, fields);
}

void start_json_log() {
  json_log = true;
  logger().set_pattern(R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})",
                       spdlog::pattern_time_type::utc);
}

bool is_json_log() {
  return json_log;
}

}  // namespace wheelyard
