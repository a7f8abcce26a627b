// The verify step: the gate against a real torch, then a real install in a clean sandbox.
#pragma once

#include "builder/attempt/dependencies.hpp"
#include "builder/step/step.hpp"
#include "builder/toolchain/layer.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// What a wheel is verified against.
struct VerifyRequest {
  BuildInputs inputs;
  WheelOrigin origin = WheelOrigin::built;
  std::vector<Gpu> gpus;  // that its device code must cover
};

// Among a verdict's notes, if it has any `undeclared`.
std::string undeclared_note(const Strings& packages);

// The Python that a wheel is installed in: `base`, with what the package and its recipe require.
Layer verify_layer(const Layer& base, const Strings& declared, const Strings& of_recipe);

// `wheel` is alone in its folder, in the scratch space. Throws only if it cannot be verified at all.
Verdict verify_wheel(StepContext& context, Dependencies& dependencies, const VerifyRequest& request,
                     const Path& wheel, const WheelContents& contents);

}  // namespace wheelyard
