// The repair stage: makes a wheel fit to leave this machine.
#pragma once

#include "builder/attempt/toolchain.hpp"
#include "builder/step/step.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// Takes the build's RPATHs out and bundles `system` libraries. Returns `wheel` itself if it needs neither.
Path repair_wheel(StepContext& context, const Toolchain& toolchain, const Path& wheel,
                  const WheelContents& contents);

}  // namespace wheelyard
