// Poetry's notation, in pip's.
#pragma once

#include <string>
#include <string_view>

#include "core/requirements/toml.hpp"

namespace wheelyard {

// "^1.2" is ">=1.2,<2". pip has no `||`, so the last alternative is taken. What is no range stays invalid.
std::string range_from_poetry(std::string_view range);
// From the `markers`, `python` and `platform` of a dependency.
std::string marker_from_poetry(const Toml& dependency);
// A marker that holds where both do. Either may be empty.
std::string both_markers(const std::string& one, const std::string& other);

}  // namespace wheelyard
