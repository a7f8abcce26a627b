#include "builder/attempt/shell.hpp"

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "builder/attempt/side_work.hpp"
#include "builder/attempt/source_build.hpp"
#include "builder/host/step_user.hpp"
#include "builder/host/terminal_relay.hpp"

namespace wheelyard {
namespace {

// The build had what its backend asked for. A backend that fails is what the shell is for.
void ask_for_requirements(SourceBuild& build, BuildRequest& request) {
  const Workarounds as_it_was = request.workarounds;
  request.only_metadata = true;
  try {
    build.ask_backend();
  } catch (const Error& error) {
    if (dynamic_cast<const Fault*>(&error) != nullptr) throw;
  }
  request.only_metadata = false;
  request.workarounds = as_it_was;
}

}  // namespace

ShellResult run_shell(BuildRequest request, const std::string& command, const BuildSite& site,
                      const SideHooks& hooks) try {
  constexpr std::int64_t kLargestPatch = 10'000'000;
  require_buildable(request.inputs);
  SideWork work(site, hooks);
  Dependencies dependencies(request, work.context, work.host);
  SourceBuild build(request, work.context, work.journal, dependencies);
  ask_for_requirements(build, request);
  const Toolchain toolchain = build.toolchain();

  const Path folder = work.scratch / "shell";
  for (const Path& each : {folder, folder / "home"}) make_step_folder(each);
  Step step = compile_step(work.context, request, build.source(), toolchain);
  step.program = "shell.py";
  step.work_folder = folder;
  const TerminalSize size = terminal_size();
  try {
    if (size.rows > 0 && command.empty())
      step.mounts.push_back(assemble(work.context, editor_layer()).mounts.front());
  } catch (const Error& error) {
    log_warning(std::string("the shell has no editor: ") + error.what());
  }

  Json facts = describe_build(request, build.source(), toolchain.compilers_id);
  facts["has_metadata"] = true;
  facts["shell"] = {{"command", command},
                    {"cell", request.inputs.cell.str()},
                    {"outside", (folder / "src").string()},
                    {"rows", size.rows},
                    {"columns", size.columns},
                    {"term", environment_variable("TERM", "dumb")}};
  const TerminalRelay relay(folder / "terminal");
  const Json result = run_step(work.context, step, facts);
  require_success(result);
  const Path patch = folder / "edits.patch";
  const bool has_edits = std::filesystem::is_regular_file(std::filesystem::symlink_status(patch));
  return {result.value("status", 1), has_edits ? read_file(patch, kLargestPatch) : ""};
} catch (const NeedsWheel& need) {
  throw Error("its build needs " + need.cell.str(), "run `wheelyard build` first");
}

}  // namespace wheelyard
