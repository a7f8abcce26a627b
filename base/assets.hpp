// The files of data/, docker/, steps/, client/ and web/. They are compiled into the program, but for the
// dev preset, whose program reads them from the checkout.
#pragma once

#include <map>
#include <string_view>

namespace wheelyard {

// Contents by path in the repository, such as "data/recipes.yaml".
const std::map<std::string_view, std::string_view>& assets();

std::string_view program_version();

}  // namespace wheelyard
