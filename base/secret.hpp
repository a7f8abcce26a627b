#pragma once

#include <string>

namespace wheelyard {

// 192 random bits, in letters that need no quoting in a URL, a netrc file or a shell.
std::string new_secret();

}  // namespace wheelyard
