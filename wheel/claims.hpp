// Holds what a wheel from elsewhere says of itself against the flavour that somebody names for it.
#pragma once

#include "core/matrix/cell.hpp"
#include "core/torch/catalogue.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// The flavour as the catalogue spells it. Throws InputError, with what comes nearest.
Flavour known_flavour(std::string_view text, const Catalogue& catalogue);

// Throws InputError, naming the system, for a wheel of Windows, macOS, musl or another CPU.
void require_linux(const WheelName& name);

// The cells that its tags and Requires-Python allow: never none. Throws InputError.
std::vector<Cell> cells_served(const WheelContents& wheel, const Flavour& flavour,
                               const Catalogue& catalogue);

// Of some cells, the one that is cheapest to try: on this machine's CPU, with the newest Python.
Cell likeliest_cell(const std::vector<Cell>& cells);

// What in the wheel's local version, build tag or requirements rules this torch out, as "says torch2.8".
std::optional<std::string> contradiction(const WheelName& name, const Strings& requires_dist,
                                         const TorchBuild& torch);

}  // namespace wheelyard
