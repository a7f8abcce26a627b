#include "builder/attempt/verifier.hpp"

#include <fmt/core.h>

#include "base/file_lock.hpp"
#include "base/sha256.hpp"
#include "builder/attempt/verify.hpp"
#include "builder/host/machine.hpp"
#include "builder/host/step_user.hpp"

namespace wheelyard {

struct Verifier::State {
  Path cache;

  TerminalReporter reporter;
  std::optional<FileLock> seat;
  Path scratch;
  std::unique_ptr<Sandbox> sandbox;
};

// Each takes the lowest free seat, and clears away what the seat's last holder left if it was killed.
Verifier::Verifier(const Path& data, const SandboxChoice& sandbox, std::function<bool()> should_stop)
    : state_(new State{usable_cache(data), TerminalReporter(should_stop)}) {
  int number = 0;
  while (!state_->seat.emplace(state_->cache / "verifiers.lock", number).try_lock()) ++number;
  state_->scratch = state_->cache / fmt::format("verifier-{}", number);
  state_->sandbox =
      open_sandbox(sandbox, state_->cache, sha256_hex(state_->scratch.string()).substr(0, 16), should_stop);
  state_->sandbox->remove_leftovers();
  remove_tree(state_->scratch);
}

Verifier::~Verifier() = default;

Verdict Verifier::verify(const Path& wheel, const WheelContents& contents, const VerifyRequest& request) {
  const TempDir scratch(state_->scratch);
  const Path copy =
      scratch / "wheel" / contents.name.str();  // pip refuses some spellings that downloads really have
  make_step_folder(copy.parent_path());
  std::filesystem::copy_file(wheel, copy);
  StepContext context{
      *state_->sandbox, state_->reporter, state_->cache, scratch.path(), {this_machine().memory_mb}};
  try {
    return verify_wheel(context, request, copy, contents);
  } catch (const Stopped&) {
    throw Error("the verification was stopped");
  }
}

Comparison Verifier::compare(const BuildRequest& request, const Path& wheel, const Limits& limits) try {
  return compare_with_plain_build(request, wheel, {*state_->sandbox, state_->cache, state_->scratch, limits},
                                  [this] { return state_->reporter.should_stop(); });
} catch (const Stopped&) {
  throw Error("the comparison was stopped");
}

}  // namespace wheelyard
