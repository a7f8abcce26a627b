// Verification outside an attempt, of wheels that were built elsewhere.
#pragma once

#include "builder/attempt/side_work.hpp"
#include "builder/attempt/verify.hpp"

namespace wheelyard {

// Runs the gate against the cell's real torch, then installs the wheel there and loads its modules.
// Throws Error if that torch cannot be had, or a wheel of the yard's that this one needs.
Verdict verify_foreign_wheel(const Path& wheel, const WheelContents& contents, const VerifyRequest& request,
                             std::vector<OwnPackage> own_packages, const BuildSite& site,
                             const SideHooks& hooks);

}  // namespace wheelyard
