#include <algorithm>
#include <cstdio>
#include <future>
#include <set>

#include <fmt/core.h>

#include "builder/schedule/backlog.hpp"
#include "builder/schedule/live_plan.hpp"
#include "builder/schedule/requests.hpp"
#include "builder/schedule/scheduler.hpp"
#include "cli/executor_options.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/error.hpp"
#include "store/attempts.hpp"
#include "store/jobs.hpp"
#include "store/wheels.hpp"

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

// The planned cells that are selected. A whole id may also name a cell that is built on demand.
std::vector<Cell> chosen_cells(const Plan& plan, const Strings& selectors, const Selection& selection) {
  std::set<Cell> candidates;
  for (const Spec& spec : plan.specs()) candidates.insert(candidates.end(), spec.cell);
  for (const std::string& selector : selectors) {
    const auto cell = Cell::parse(selector);
    if (!cell) continue;
    const auto answer = plan.spec_for(*cell);
    if (const auto* refusal = std::get_if<Refusal>(&answer)) throw InputError(refusal->reason);
    candidates.insert(*cell);
  }
  std::vector<Cell> cells(candidates.begin(), candidates.end());
  selection.require_matches(cells);
  std::erase_if(cells, [&](const Cell& cell) { return !selection.selects(cell); });
  return cells;
}

std::vector<CellStatus> statuses_of(const std::vector<Cell>& cells, const Plan& plan, Yard& yard) {
  const WorkRecord attempts{observe_work(yard)->last_attempts, {}};
  const auto shelf = load_shelf(yard);
  std::vector<CellStatus> statuses;
  statuses.reserve(cells.size());
  for (const Cell& cell : cells) {
    statuses.push_back(cell_status(cell, plan, *shelf, attempts));
    statuses.back().planned = true;  // being named is as good as being on the axes
  }
  return statuses;
}

bool any_needs_work(const std::vector<CellStatus>& statuses, Yard& yard, Retry retry) {
  const auto shelf = load_shelf(yard);
  return std::ranges::any_of(statuses,
                             [&](const CellStatus& status) { return needs_work(status, *shelf, retry); });
}

// Returns when none of the cells is in the queue any more, whichever process builds them.
void see_through(Yard& yard, const std::shared_ptr<const Plan>& plan, const std::vector<Cell>& cells,
                 const Options& options, Retry retry) {
  const StopSignal stop;
  const Selection selection(options.selectors);
  const bool watches = is_scheduled(yard);
  if (watches) fmt::print("Another wheelyard builds this yard, so the cells are queued there.\n");
  std::fflush(stdout);
  ProgressPrinter progress(yard, selection);
  // Beside a server it needs no means to build, unless that server goes. Its Jobs wait for its return.
  std::optional<Scheduler> scheduler;
  const auto prepare = [&] {
    if (!scheduler && !is_scheduled(yard) && (!watches || load_jobs(yard).empty()))
      scheduler.emplace(yard, options.executor.make_dispatcher(yard, options.build), selection);
  };
  prepare();
  const auto is_ours = [&](const QueueEntry& entry) { return std::ranges::binary_search(cells, entry.cell); };
  const auto run_queue = [&](Retry which) {
    queue_backlog(yard, statuses_of(cells, *plan, yard), Priority::command, which);
    do {
      prepare();
      if (scheduler) scheduler->tick(plan);
      progress.print_news();
    } while (std::ranges::any_of(load_work(yard)->queue, is_ours) &&
             !stop.wait_for(std::chrono::milliseconds(200)));
  };
  run_queue(retry);
  // A server drops cells that it does not know yet, in the moment before it sees a change to the matrix.
  if (any_needs_work(statuses_of(cells, *plan, yard), yard, Retry::nothing) &&
      !stop.wait_for(std::chrono::seconds(3))) {
    run_queue(Retry::nothing);
  }
  scheduler.reset();
  progress.print_news();
  if (!StopSignal::has_come()) return;
  if (is_scheduled(yard))
    throw Error("stopped watching; the other wheelyard goes on building", "see `wheelyard status`");
  throw Error("the build was stopped", "run it again to go on");
}

void fetch_only(Yard& yard, const std::shared_ptr<const Plan>& plan, const std::vector<Cell>& cells,
                const BuildOptions& options) {
  const StopSignal signal;
  const auto executor = options.make_executor(yard);
  for (const Cell& cell : cells) {
    const std::stop_source stop;
    auto fetched = std::async(std::launch::async, &Executor::fetch_ahead, executor.get(),
                              Assignment{std::get<Spec>(plan->spec_for(cell)), plan}, stop.get_token());
    while (fetched.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      if (StopSignal::has_come()) stop.request_stop();
    }
    if (stop.stop_requested()) throw Error("fetching was stopped", "run it again to go on");
    fetched.get();
    fmt::print("{}  fetched\n", cell.str());
  }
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

int build(const Options& options) {
  options.build.check();
  options.executor.check();
  const Selection selection(options.selectors);
  load_matrix(options.matrix);  // a mistake in it should not leave a new yard behind
  Yard yard(options.data);
  const auto plan = std::make_shared<const Plan>(
      load_plan(options.matrix, &yard, options.refresh ? Lookup::all : Lookup::missing));
  const std::vector<Cell> cells = chosen_cells(*plan, options.selectors, selection);
  if (options.fetch_only) {
    fetch_only(yard, plan, cells, options.build);
    return 0;
  }

  const Retry retry = options.retry ? Retry::all : Retry::blocked;
  if (any_needs_work(statuses_of(cells, *plan, yard), yard, retry))
    see_through(yard, plan, cells, options, retry);
  return summarise(statuses_of(cells, *plan, yard), *plan, selection);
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
      [options] { return build(*options); }};
  options->build.add_arguments(command.arguments);
  options->executor.add_arguments(command.arguments);
  return command;
}

}  // namespace wheelyard
