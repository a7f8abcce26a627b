#pragma once

#include <cstdlib>
#include <map>
#include <string>

namespace wheelyard {

using Environment = std::map<std::string, std::string>;

// A variable that is empty counts as unset.
inline std::string environment_variable(const char* name, const std::string& fallback = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace wheelyard
