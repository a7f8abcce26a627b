// The gate's checks, one function each. gate.cpp gives them their names and their order.
#pragma once

#include "core/state/checks.hpp"
#include "wheel/gate/gate.hpp"
#include "wheel/gate/site.hpp"

namespace wheelyard::checks {

struct Subject {
  const WheelContents& wheel;
  const GateRules& rules;
  const SiteLibraries* site;  // null without `rules.site_packages`
};

// checks_target.cpp: it is for this Python, CPU, system and GPU.
Check modules(const Subject& subject);
Check platform(const Subject& subject);
Check device_code(const Subject& subject);

// checks_links.cpp: what it links against is there.
Check cxx11abi(const Subject& subject);
Check symbols(const Subject& subject);
Check libraries(const Subject& subject);

inline Check passed(std::string detail) {
  return {.result = Check::Result::passed, .detail = std::move(detail)};
}
inline Check skipped(std::string detail) {
  return {.result = Check::Result::skipped, .detail = std::move(detail)};
}
inline Check failed(std::string cause, std::string detail) {
  return {.result = Check::Result::failed, .detail = std::move(detail), .cause = std::move(cause)};
}

// "a, b, c and 4 more"
std::string some_of(const Strings& names);

}  // namespace wheelyard::checks
