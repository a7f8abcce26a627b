#include "base/clock.hpp"

#include <array>
#include <ctime>

namespace wheelyard {

UnixTime now() {
  return std::time(nullptr);
}

std::string format_time(UnixTime time) {
  const std::time_t seconds = time;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace wheelyard
