// Changes to the text of a matrix that keep its comments and layout. Each throws InputError, with the line to
// write by hand, if it cannot be made.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace wheelyard {

// `item` is one line of YAML: a scalar as `yaml_scalar` gives it, or a flow map.
std::string with_package(std::string_view matrix, const std::string& file, const std::string& item);

// Adds `value` to the list under `key` (such as patches or requires) of the package at that index of
// `packages`. If that item is a string, it becomes a map whose first lines are `as_keys`, such as {"name: a",
// "versions: [latest]"}.
// `value` is plain text, which is quoted here.
std::string with_list_value(std::string_view matrix, const std::string& file, size_t package,
                            const std::string& key, const std::string& value, const Strings& as_keys);

// In quotes only where YAML needs them, in block and in flow context.
std::string yaml_scalar(std::string_view text);

}  // namespace wheelyard
