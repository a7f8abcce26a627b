// Which of the requirements that a package declares are handed to the installer.
#pragma once

#include "base/text.hpp"

namespace wheelyard {

// Without torch, which is the cell's, and without extras. Throws Error for a requirement by URL, which could
// bring in a source to build.
Strings other_than_torch(const Strings& declared);

// The same, but with any bounds on torch. An exact pin in a source release is only its maker's torch.
Strings unpinned_from_torch(const Strings& declared);

bool requires_torch(const Strings& declared);

}  // namespace wheelyard
