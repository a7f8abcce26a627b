// The repair stage: makes a wheel fit to leave this machine.
#pragma once

#include "builder/attempt/toolchain.hpp"
#include "builder/step/step.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// Whether the wheel counts on the CUDA libraries that come with its flavour's torch.
bool borrows_from_torch(const WheelContents& contents);

// Makes its RPATHs hold in any environment, and bundles what no dependency brings.
// Returns `wheel` itself if it needs neither.
Path repair_wheel(StepContext& context, const BuildInputs& inputs, const Toolchain& toolchain,
                  const Path& wheel, const WheelContents& contents);

}  // namespace wheelyard
