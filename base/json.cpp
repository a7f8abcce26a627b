#include "base/json.hpp"

#include <nlohmann/json.hpp>

namespace wheelyard {

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wheelyard
