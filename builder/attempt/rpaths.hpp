// Where a wheel's binaries should look for libraries once they are installed. Pure.
#pragma once

#include <map>
#include <string>

#include "base/environment.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// The new RPATH of each binary whose own would not do, by its path. `borrowed` gives the folder under
// site-packages of each library that another package brings.
Environment portable_rpaths(const WheelContents& contents,
                            const std::map<std::string, std::string>& borrowed);

}  // namespace wheelyard
