// The other side of a guess: the names under which a package's own setup.py looks for its wheels.
#pragma once

#include <map>

#include "core/state/wheel_index.hpp"

namespace wheelyard {

struct ReleaseAssets {
  std::map<std::string, std::shared_ptr<const Wheel>> files;  // by "PACKAGE/vVERSION/FILE"
  std::map<Cell, std::string> left_out;                       // with the reason
};

// Names the wheel that each cell serves, by data/guesses.yaml or, if it is not empty, by `pattern`. Of cells
// with one name the lowest CUDA and then the newest torch gets it, and none does if no wheel suits them all.
// Throws InputError for a pattern that gives no wheel's file name.
ReleaseAssets release_assets(const WheelIndex& index, const std::string& pattern = {});

}  // namespace wheelyard
