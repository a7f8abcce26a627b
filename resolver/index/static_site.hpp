// The channels as files, at the paths that a server gives them.
#pragma once

#include <map>

#include "core/state/wheel_index.hpp"

namespace wheelyard {

// Each page's text by its path from the site's root. All links are relative.
std::map<std::string, std::string> static_pages(const WheelIndex& index);

}  // namespace wheelyard
