// The pages of docs/ as HTML.
#pragma once

#include <optional>
#include <string>

namespace wheelyard {

// `name` is a path under docs/, such as "how-to/upgrade.md". The empty name gives the list of pages.
std::optional<std::string> manual_page(const std::string& name);

}  // namespace wheelyard
