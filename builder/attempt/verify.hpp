// The verify step: the gate against a real torch, then a real install in a clean sandbox.
#pragma once

#include "builder/attempt/verifier.hpp"
#include "builder/sandbox/step.hpp"
#include "builder/toolchain/layer.hpp"
#include "builder/wheel/contents.hpp"

namespace wheelyard {

// What a wheel is tried against.
struct Trial {
  Cell cell;
  TorchBuild torch;
  Recipe recipe;            // with its placeholders filled
  bool needs_torch = true;  // even if the wheel neither links nor declares it
  bool adopted = false;     // it was built elsewhere
  std::vector<Gpu> gpus;    // that its device code must cover
  std::string test;
  std::string gpu_test;
};

// The Python that a wheel is installed in: `base`, with what the package and its recipe require.
Layer verify_layer(const Layer& base, const Strings& declared, const Strings& of_recipe);

// `wheel` is alone in its folder, under the cache. Throws only if the trial itself cannot be held.
Verdict verify_wheel(Workshop& workshop, const Trial& trial, const Path& wheel,
                     const WheelContents& contents);

}  // namespace wheelyard
