// Verification on its own, for wheels that were built elsewhere.
#pragma once

#include <functional>
#include <memory>

#include "builder/attempt/verify.hpp"
#include "builder/sandbox/choice.hpp"
#include "core/state/checks.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

class Verifier {
 public:
  // Toolchains are kept under `data`/cache, and progress goes to standard error.
  // Throws Error, with the remedy, if the sandbox or the folder cannot be used.
  Verifier(const Path& data, const SandboxChoice& sandbox, std::function<bool()> should_stop);
  ~Verifier();

  // Runs the gate against the cell's real torch, then installs the wheel there and loads its modules.
  // Throws Error if that torch cannot be had.
  Verdict verify(const Path& wheel, const WheelContents& contents, const VerifyRequest& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelyard
