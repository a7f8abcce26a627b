// Verification outside an attempt: of wheels that were built elsewhere, and against a plain build.
#pragma once

#include <functional>
#include <memory>

#include "builder/attempt/compare.hpp"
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

  // As `compare_with_plain_build`.
  Comparison compare(const BuildRequest& request, const Path& wheel, const Limits& limits);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelyard
