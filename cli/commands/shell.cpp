#include "service/shell.hpp"

#include <csignal>

#include <fmt/format.h>

#include "builder/attempt/side_work.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/survey.hpp"
#include "cli/options/build_options.hpp"
#include "cli/terminal/signals.hpp"
#include "store/records/snapshot.hpp"

namespace wheelyard {
namespace {

struct ShellOptions : CommonOptions {
  std::string selector;
  std::string command;
  bool no_save = false;
  BuildOptions build;
};

int run(const ShellOptions& options) try {
  options.build.check();
  load_matrix(options.matrix);  // a mistake in it should not leave a new yard behind
  Yard yard(options.data);
  const SandboxChoice sandbox = options.build.sandbox.choice();
  const Snapshot snapshot =
      take_snapshot(yard, plan_with_sources(options.matrix, &yard, Lookup::missing, options.data, sandbox));
  const Spec spec = cell_for_shell(snapshot, options.selector);

  const StopSignal stop;
  std::signal(SIGHUP, SIG_IGN);  // a lost terminal ends the shell, and the edits are still saved
  fmt::print(stderr, "Setting up the build of {}\n", spec.cell.str());
  const SideSite site(yard.folder(), sandbox, StopSignal::has_come);
  const Capacity capacity = options.build.capacity;
  const auto [status, patch] = open_shell(yard, snapshot, spec, options.command,
                                          site.site(step_limits(capacity, options.build.bounds())),
                                          capacity.cores, !options.build.no_cache, StopSignal::has_come);
  if (patch.empty() || options.no_save) return status;
  const std::string name = save_patch(options.matrix, yard, spec.cell, patch);
  fmt::print(stderr, "The edits are in {}, which {} now uses. `wheelyard build {}` builds with them.\n", name,
             options.matrix.string(), spec.cell.package.str());
  return status;
} catch (const Stopped&) {
  throw Error("the shell was stopped");
}

}  // namespace

Command shell_command() {
  const auto options = std::make_shared<ShellOptions>();
  Command command{"shell",
                  "Open a shell in a cell's build, and save edits to its source as a patch",
                  {{"CELL", &options->selector, "A cell, or a selector with one match or a failed one", true},
                   {"-c,--command", &options->command, "Run this in place of an interactive shell"},
                   {"--no-save", &options->no_save, "Throw the edits away"},
                   options->matrix_argument(),
                   options->data_argument()},
                  [options] { return run(*options); }};
  options->build.add_arguments(command.arguments);
  return command;
}

}  // namespace wheelyard
