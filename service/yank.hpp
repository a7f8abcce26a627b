#pragma once

#include <optional>

#include "core/state/wheel_index.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// No reason, as against an empty one, takes a yank back. Returns whether that changed anything, which is then
// audited.
bool yank_wheel(Yard& yard, const Wheel& wheel, const std::optional<std::string>& reason,
                std::string_view actor);

}  // namespace wheelyard
