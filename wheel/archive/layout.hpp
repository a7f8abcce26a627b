// Where a wheel's members go when it is installed.
#pragma once

#include "base/text.hpp"
#include "wheel/archive/archive.hpp"

namespace wheelyard {

// Returns the NAME-VERSION of the one NAME-VERSION.dist-info folder. Throws BrokenWheel if there is not
// exactly one, or if a member would land outside the environment, on another member or on the interpreter.
std::string check_layout(const std::vector<Member>& members);

// Throws BrokenWheel if a script of entry_points.txt would land outside bin/ or on the interpreter.
void check_entry_points(std::string_view text);

// A member's path under site-packages, if that is where it goes.
std::optional<std::string> site_path(std::string_view member);

}  // namespace wheelyard
