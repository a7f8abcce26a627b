#include <cstdio>
#include <utility>

#include <fmt/core.h>

#include "builder/schedule/backlog.hpp"
#include "builder/schedule/scheduler.hpp"
#include "cli/executor_options.hpp"
#include "cli/listen_options.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "resolver/commands.hpp"
#include "server/server.hpp"
#include "store/attempts.hpp"
#include "store/wheels.hpp"

namespace wheelyard {
namespace {

using Clock = std::chrono::steady_clock;

struct ServeOptions : CommonOptions {
  ListenOptions listen;
  std::string log_format = "text";
  bool log_requests = false;
  bool no_build = false;
  int hold = static_cast<int>(ServerOptions().hold.count());
  int release_interval = 3600;
  BuildOptions build;
  ExecutorOptions executor;
};

void say(const std::string& text) {
  if (is_json_log()) return log_info(text);
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

// Prints the pip command for the first green cell that it sees.
class FirstGreen {
 public:
  void look(Yard& yard, const std::shared_ptr<const Plan>& plan, const std::string& url) {
    if (announced_) return;
    const auto shelf = load_shelf(yard);
    if (shelf == shelf_ && plan == plan_) return;
    shelf_ = shelf;
    plan_ = plan;
    for (const Fit& fit : shelf->fits()) {
      if (fit.evidence == Evidence::unverified || !cell_status(fit.cell, *plan, *shelf, {}).green()) continue;
      say(fmt::format("{} is green. With torch {} and Python {}, install it by:\n  {}", fit.cell.str(),
                      fit.cell.flavour.str(), fit.cell.python.version(),
                      install_command(Installer::pip, url, fit.cell)));
      *this = {};
      announced_ = true;
      return;
    }
  }

 private:
  bool announced_ = false;
  std::shared_ptr<const Shelf> shelf_;
  std::shared_ptr<const Plan> plan_;
};

// Keeps the queue filled with what the plan lacks, and builds it.
class Builds {
 public:
  Builds(Yard& yard, std::unique_ptr<Dispatcher> dispatcher)
      : yard_(yard), progress_(yard, {}), scheduler_(yard, std::move(dispatcher)) {}

  void tick(const std::shared_ptr<const Plan>& plan) {
    constexpr std::chrono::minutes kBlockedInterval(15);
    if (plan != queued_plan_ || Clock::now() - queued_at_ >= kBlockedInterval) {
      const auto work = load_work(yard_);
      queue_backlog(yard_, cell_statuses(*plan, *load_shelf(yard_), *work), Priority::background,
                    queued_plan_ ? Retry::unfetched : Retry::blocked);
      queued_plan_ = plan;
      queued_at_ = Clock::now();
    }
    // A cell's tests may have changed while it was built.
    if (const std::vector<Cell> ended = scheduler_.tick(plan); !ended.empty()) {
      const auto work = load_work(yard_);
      const auto shelf = load_shelf(yard_);
      std::vector<CellStatus> statuses;
      statuses.reserve(ended.size());
      for (const Cell& cell : ended) statuses.push_back(cell_status(cell, *plan, *shelf, *work));
      queue_backlog(yard_, statuses, Priority::background, Retry::nothing);
    }
    progress_.print_news();
  }

 private:
  Yard& yard_;
  ProgressPrinter progress_;
  Scheduler scheduler_;
  std::shared_ptr<const Plan> queued_plan_;
  Clock::time_point queued_at_;
};

ServerOptions checked_options(const ServeOptions& options) {
  if (options.log_format != "text" && options.log_format != "json") {
    throw InputError("--log-format " + quote(options.log_format) + " is not a format", "give text or json");
  }
  if (options.hold < 0) throw InputError("--hold is negative", "give seconds, or 0 to hold no request");
  if (options.release_interval < 1) throw InputError("--release-interval is below 1", "give seconds");
  options.build.check();
  options.executor.check();
  return {.hold = std::chrono::seconds(options.hold),
          .is_private = options.listen.is_private,
          .log_requests = options.log_requests,
          .urls = options.listen.public_urls()};
}

int serve(const ServeOptions& options) {
  const StopSignal stop;
  const ServerOptions server_options = checked_options(options);
  const Address address = options.listen.address();
  const TlsIdentity identity = options.listen.identity();
  if (options.log_format == "json") start_json_log();
  Yard yard(options.data);
  LivePlan plan(options.matrix, yard, options.no_build ? Lookup::none : Lookup::missing,
                std::chrono::seconds(options.release_interval));
  std::optional<Builds> builds;
  if (!options.no_build) {
    builds.emplace(yard, options.executor.make_dispatcher(yard, options.build));
    if (!std::filesystem::exists(options.matrix)) {
      log_warning(options.matrix.string() + " does not exist, so nothing is built until it does");
    }
  }
  const Server server(address, yard, plan, server_options, identity);
  const std::string url = server_options.urls.empty() ? server.url() : server_options.urls.front().str();
  options.listen.warn(yard);
  if (builds) builds->tick(plan.current());  // so that the first request finds a scheduler
  say("Serving at " + server.url() + (url == server.url() ? "" : " as " + url));

  constexpr int kTicksPerSecond = 5;
  FirstGreen first_green;
  std::string trouble;
  for (std::int64_t tick = 0; !stop.wait_for(std::chrono::milliseconds(1000 / kTicksPerSecond)); ++tick) {
    try {
      if (builds) builds->tick(plan.current());
      first_green.look(yard, plan.current(), url);
      if (tick % kTicksPerSecond == 0) plan.refresh();
      trouble.clear();
    } catch (const std::exception& error) {
      if (std::exchange(trouble, error.what()) != error.what()) log_warning(error.what());
    }
  }
  log_info("stopping; a second signal ends it at once");
  return 0;
}

}  // namespace

Command serve_command() {
  const auto options = std::make_shared<ServeOptions>();
  Command command{
      "serve",
      "Serve the yard's wheels, and build what is missing or asked for",
      {{"--no-build", &options->no_build, "Only serve, which needs no sandbox"},
       {"--hold", &options->hold, "Seconds that a guess may wait for its build; 0 holds none"},
       {"--release-interval", &options->release_interval, "Seconds between looks for a new `latest`"},
       {"--log-format", &options->log_format, "text, or json for one object a line"},
       {"--log-requests", &options->log_requests, "Log every request"},
       options->matrix_argument(),
       options->data_argument()},
      [options] { return serve(*options); }};
  options->listen.add_arguments(command.arguments);
  options->build.add_arguments(command.arguments);
  options->executor.add_arguments(command.arguments);
  return command;
}

}  // namespace wheelyard
