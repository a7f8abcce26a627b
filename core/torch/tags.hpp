// What a wheel's tags promise, and which of several wheels an installer takes.
#pragma once

#include <optional>
#include <string_view>

#include "core/pep/names.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

// Whether an installer in this Python, or on this CPU with glibc, would take the wheel.
bool tags_allow(const WheelName& name, Python python);
bool tags_allow(const WheelName& name, Arch arch);

// Whether some machine with this Python and CPU would take `rival` where `wheel` is offered too. Installers
// rank by tags first, and by build numbers only between equal tags.
bool may_displace(const WheelName& rival, const WheelName& wheel, Python python, Arch arch);

// The number in a tag such as cp312 or manylinux_2_28_x86_64, after that start.
std::optional<int> number_after(std::string_view prefix, std::string_view text);

}  // namespace wheelyard
