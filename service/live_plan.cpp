#include "service/live_plan.hpp"

#include <algorithm>
#include <future>

#include "base/error.hpp"
#include "base/log.hpp"
#include "builder/source/folder.hpp"
#include "builder/source/remote.hpp"
#include "store/records/pins.hpp"

namespace wheelyard {
namespace fs = std::filesystem;
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::seconds kBrokenFileInterval(10);

bool has_pin(const Pins& pins, const Pins::value_type& pin) {
  const auto found = pins.find(pin.first);
  return found != pins.end() && *found == pin;
}

// Asks the network for what `lookup` allows, and returns the new answers.
Pins look_up(const Matrix& matrix, const Pins& known, Lookup lookup,
             const std::function<bool()>& should_stop = {}) {
  Pins found;
  const auto ask = [&](const std::string& name, Lookup first_from, Lookup again_from, const auto& question) {
    if (found.contains(name) || lookup < (known.contains(name) ? again_from : first_from)) return;
    try {
      found[name] = question();
    } catch (const Error& error) {
      if (!should_stop || !should_stop()) log_warning(error.sentence());
    }
  };
  for (const Package& package : matrix.packages) {
    const Source& source = package.settings.source;
    const auto latest = [&] { return latest_release(package.name, should_stop).str(); };
    if (package.latest) {
      ask(latest_pin(package.name), Lookup::latest, Lookup::releases, latest);
    } else if (matrix.on_demand && package.versions.empty()) {  // for requests that name no version
      ask(latest_pin(package.name), Lookup::requests, Lookup::releases, latest);
    }
    if (source.kind == Source::Kind::git) {
      ask(source_pin(source), Lookup::missing, Lookup::all, [&] { return resolve_ref(source, should_stop); });
    }
  }
  return found;
}

bool is_torch_pin(const std::string& name) {
  const auto minor = Version::parse(split(name, ':').back());
  return minor && name == torch_pin(*minor);
}

Plan make_plan(Matrix matrix, Yard* yard, Lookup lookup) {
  const Pins saved = yard != nullptr ? load_pins(*yard) : Pins();
  Pins pins = look_up(matrix, saved, lookup);
  for (const auto& pin : saved) {
    if (lookup != Lookup::all || !is_torch_pin(pin.first)) pins.insert(pin);
  }
  Pins folders;
  for (const Package& package : matrix.packages) {
    const Source& source = package.settings.source;
    if (source.kind == Source::Kind::path && !folders.contains(source_pin(source))) {
      pins[source_pin(source)] = folders[source_pin(source)] = folder_digest(source.location);
    }
  }

  Plan plan(std::move(matrix), std::move(pins));
  Pins changed = plan.pins();
  std::erase_if(changed, [&](const auto& pin) { return folders.contains(pin.first) || has_pin(saved, pin); });
  if (yard != nullptr && lookup >= Lookup::missing && !changed.empty()) save_pins(*yard, changed);
  return plan;
}

std::string stamp(const Path& file) {
  std::error_code absent;
  return std::to_string(fs::last_write_time(file, absent).time_since_epoch().count()) + " " +
         std::to_string(fs::file_size(file, absent)) + "\n";
}

}  // namespace

Plan load_plan(const Path& matrix_file, Yard* yard, Lookup lookup) {
  return make_plan(load_matrix(matrix_file), yard, lookup);
}

struct LivePlan::State {
  Path file;
  Yard& yard;
  Lookup lookup;
  std::chrono::seconds release_interval;

  mutable std::mutex mutex;  // for `plan` and `error`
  std::shared_ptr<const Plan> plan = std::make_shared<Plan>();
  std::optional<std::string> error;

  std::atomic<bool> closing = false;
  std::string seen;
  std::string broken_stamp;
  Clock::time_point broken_at;
  std::shared_ptr<const Plan> checked_plan;
  Clock::time_point checked_at = Clock::now();
  std::future<void> release_check;

  // The answers arrive as changed pins.
  void look_for_releases() {
    if (release_check.valid()) {
      if (release_check.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
      release_check.get();
    }
    const bool is_due = Clock::now() - checked_at >= release_interval;
    if (!is_due && checked_plan == plan) return;
    if (is_due) checked_at = Clock::now();
    checked_plan = plan;
    release_check = std::async(std::launch::async, [this, is_due, asked = plan] {
      const Pins known = load_pins(yard);
      Pins found = look_up(asked->matrix(), known, is_due ? Lookup::releases : Lookup::requests,
                           [this] { return closing.load(); });
      std::erase_if(found, [&](const auto& pin) { return has_pin(known, pin); });
      if (!found.empty()) save_pins(yard, found);
    });
  }

  ~State() { closing = true; }

  // Changes when a file that the matrix names does.
  std::string fingerprint(const Matrix& matrix) const {
    std::string text;
    for (const Package& package : matrix.packages) {
      const BuildSettings& settings = package.settings;
      for (const Patch& patch : settings.patches) text += stamp(file.parent_path() / patch.name);
      if (settings.source.kind == Source::Kind::path) text += folder_fingerprint(settings.source.location);
    }
    for (const TorchBuild& build : matrix.catalogue.builds) {
      for (const auto& [python, wheel] : build.origin.wheels) text += stamp(wheel.file);
    }
    return text;
  }

  bool is_outdated() const {
    const auto is_in_use = [&](const auto& pin) { return has_pin(plan->pins(), pin); };
    return seen != stamp(file) + fingerprint(plan->matrix()) ||
           !std::ranges::all_of(load_pins(yard), is_in_use);
  }

  void report(const std::optional<std::string>& problem) {
    const std::lock_guard lock(mutex);
    if (problem && problem != error) log_warning(*problem + " (the last good matrix stays in use)");
    error = problem;
  }

  // Files are looked at before they are read, so that a change in between causes one more reload.
  void reload() {
    std::string before = stamp(file);
    Matrix matrix = load_matrix(file);
    before += fingerprint(matrix);
    auto loaded = std::make_shared<Plan>(make_plan(std::move(matrix), &yard, lookup));
    const std::lock_guard lock(mutex);
    plan = std::move(loaded);
    seen = std::move(before);
  }
};

LivePlan::LivePlan(Path matrix_file, Yard& yard, Lookup lookup, std::chrono::seconds release_interval)
    : state_(new State{std::move(matrix_file), yard, lookup, release_interval}) {
  if (fs::exists(state_->file)) state_->reload();
}

std::shared_ptr<const Plan> LivePlan::current() const {
  const std::lock_guard lock(state_->mutex);
  return state_->plan;
}

std::optional<std::string> LivePlan::error() const {
  const std::lock_guard lock(state_->mutex);
  return state_->error;
}

void LivePlan::refresh() {
  State& state = *state_;
  if (state.seen.empty() && !fs::exists(state.file)) return;
  if (state.lookup >= Lookup::missing) state.look_for_releases();
  const std::string file_stamp = stamp(state.file);
  // What broke it may be another file, such as a missing patch, so it is tried again now and then.
  const bool is_broken = error().has_value();
  if (is_broken && file_stamp == state.broken_stamp && Clock::now() - state.broken_at < kBrokenFileInterval)
    return;
  try {
    if (is_broken || state.is_outdated()) state.reload();
    state.report(std::nullopt);
  } catch (const InputError& error) {
    state.broken_stamp = file_stamp;
    state.broken_at = Clock::now();
    state.report(error.sentence());
  }
}

}  // namespace wheelyard
