#include "service/build.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options/executor_options.hpp"
#include "cli/terminal/progress.hpp"
#include "cli/terminal/signals.hpp"
#include "service/live_plan.hpp"
#include "store/records/audit.hpp"
#include "store/records/snapshot.hpp"

namespace wheelyard {
namespace {

struct Options : CommonOptions {
  Strings selectors;
  bool retry = false;
  bool refresh = false;
  bool fetch_only = false;
  BuildOptions build;
  ExecutorOptions executor;
};

void see_through(Yard& yard, const BuildRun& run, const Options& options) {
  const StopSignal stop;
  if (is_scheduled(yard)) fmt::print("Another wheelyard builds this yard, so the cells are queued there.\n");
  std::fflush(stdout);
  ProgressPrinter progress(yard, Selection(options.selectors));
  run.run({.make_dispatcher = [&] { return options.executor.make_dispatcher(yard, options.build); },
           .wait_for_stop = [&](std::chrono::milliseconds time) { return stop.wait_for(time); },
           .on_tick = [&] { progress.print_news(); }});
  if (!StopSignal::has_come()) return;
  if (is_scheduled(yard))
    throw Error("stopped watching; the other wheelyard goes on building", "see `wheelyard status`");
  throw Error("the build was stopped", "run it again to go on");
}

void fetch_only(Yard& yard, const Plan& plan, const Options& options) try {
  const std::vector<Cell> cells = chosen_cells(plan, options.selectors);
  const StopSignal signal;
  const auto executor = options.build.make_executor(yard);
  for (const Cell& cell : cells) {
    executor->fetch_ahead(std::get<Spec>(plan.spec_for(cell)), StopSignal::has_come);
    if (StopSignal::has_come()) throw Stopped();
    fmt::print("{}  fetched\n", cell.str());
  }
} catch (const Stopped&) {
  throw Error("fetching was stopped", "run it again to go on");
}

int summarise(const std::vector<CellStatus>& statuses, const Plan& plan, const Selection& selection) {
  int green = 0;
  bool any_failed = false;
  for (const CellStatus& status : statuses) {
    if (status.green()) {
      ++green;
      continue;
    }
    any_failed |= status.work == WorkState::failed;
    const std::string why =
        status.reason.empty() ? "not built" : to_string(status.work) + ": " + status.reason;
    fmt::print("{}  {}\n", status.cell.str(), why);
  }
  fmt::print("{} of {} cells are green.{}\n", green, statuses.size(),
             any_failed ? " A failed cell is tried again when its settings change, or with --retry." : "");
  const bool lacks_a_release = std::ranges::any_of(plan.matrix().packages, [&](const Package& package) {
    return package.latest && !plan.pins().contains(latest_pin(package.name)) &&
           selection.selects({package.name});
  });
  return green == std::ssize(statuses) && !lacks_a_release ? 0 : 1;
}

int run_build(const Options& options) {
  options.build.check();
  options.executor.check();
  const Selection selection(options.selectors);
  load_matrix(options.matrix);  // a mistake in it should not leave a new yard behind
  Yard yard(options.data);
  const auto plan = std::make_shared<const Plan>(
      load_plan(options.matrix, &yard, options.refresh ? Lookup::all : Lookup::missing));
  if (options.fetch_only) {
    fetch_only(yard, *plan, options);
    return 0;
  }
  const BuildRun run(yard, plan, options.selectors,
                     options.retry ? std::optional(local_actor()) : std::nullopt);
  if (run.needs_work()) see_through(yard, run, options);
  return summarise(run.statuses(), *plan, selection);
}

}  // namespace

Command build_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "build",
      "Build the cells that are not green, and exit",
      {{"SELECTOR", &options->selectors, "Globs over NAME/VERSION/FLAVOUR/PYTHON/ARCH"},
       {"--retry", &options->retry, "Try failed and yanked cells again"},
       {"--refresh", &options->refresh, "Look up git refs, `latest` and torch's newest patches again"},
       {"--fetch-only", &options->fetch_only,
        "Fill the cache with sources and toolchains, and build nothing"},
       options->matrix_argument(),
       options->data_argument()},
      [options] { return run_build(*options); }};
  options->build.add_arguments(command.arguments);
  options->executor.add_arguments(command.arguments);
  return command;
}

}  // namespace wheelyard
