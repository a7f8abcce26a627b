// Asks git and the package index about the moving parts of a matrix.
#pragma once

#include <functional>

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

enum class Lookup {
  none,      // no network and no write: the yard's pins as they are
  latest,    // asks for each `latest` without a pin, and whether each version exists; it writes nothing
  missing,   // resolves and saves all that has no pin
  requests,  // `missing`, and the newest release of each package that is built on demand only
  releases,  // `requests`, and each newest release again
  all,       // resolves everything again: `build --refresh`
};

// Returns the new answers. A look-up that fails is logged.
Pins look_up(const Matrix& matrix, const Pins& known, Lookup lookup,
             const std::function<bool()>& should_stop = {});

// A `releases_pin` for each of the first packages that list a version without a wheel.
Pins look_up_releases(const Matrix& matrix, const WheelIndex& index);

// A `recent_releases_pin` for each package of which a request may name any version: for all of them if
// `again`, and otherwise for those that have none.
Pins look_up_recent_releases(const std::shared_ptr<const Plan>& plan, bool again,
                             const std::function<bool()>& should_stop);
// The value of such a pin. Throws as `list_releases` does.
std::string recent_releases(const PackageName& package, const std::function<bool()>& should_stop);

// The digest of each source folder, as it is now.
Pins folder_pins(const Matrix& matrix);

// Calls `ask` with each number below `count`, a few at a time. It must not throw.
void ask_side_by_side(size_t count, const std::function<void(size_t)>& ask);

}  // namespace wheelyard
