#include "service/lookups.hpp"

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/log.hpp"
#include "builder/source/folder.hpp"
#include "builder/source/remote.hpp"
#include "core/state/snapshot.hpp"

namespace wheelyard {

Pins look_up(const Matrix& matrix, const Pins& known, Lookup lookup,
             const std::function<bool()>& should_stop) {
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
    const auto latest = [&] { return latest_release(package.name, package.range, should_stop).str(); };
    if (package.latest) {
      ask(latest_pin(package.name, package.range), Lookup::latest, Lookup::releases, latest);
    } else if (matrix.on_demand && package.versions.empty() &&
               !package.has_source()) {  // for requests that name no version
      ask(latest_pin(package.name), Lookup::requests, Lookup::releases, latest);
    }
    // Asking a source for its name resolves its ref too.
    if (source.kind == Source::Kind::git) {
      ask(source_pin(source), package.asks_backend ? Lookup::all : Lookup::missing, Lookup::all,
          [&] { return resolve_ref(source, should_stop); });
    }
  }
  return found;
}

Pins look_up_releases(const Matrix& matrix, const WheelIndex& index) {
  constexpr size_t kMostQuestions = 40;
  std::vector<PackageName> names;
  for (const Package& package : matrix.packages) {
    const auto is_unbuilt = [&](const Version& version) {
      return std::ranges::count(index.wheels_of(package.name), version,
                                [](const CellWheel& own) { return own.cell.version; }) == 0;
    };
    if (names.size() < kMostQuestions && !package.has_source() &&
        std::ranges::any_of(package.versions, is_unbuilt) && std::ranges::count(names, package.name) == 0)
      names.push_back(package.name);
  }
  std::vector<std::optional<std::string>> answers(names.size());
  std::atomic<bool> is_down = false;
  ask_side_by_side(names.size(), [&](size_t i) {
    try {
      if (!is_down) answers[i] = join(spellings(list_releases(names[i], {}, {}).sources), " ");
    } catch (const Error& error) {
      if (!is_down.exchange(true)) log_warning(error.sentence() + "; versions are taken on trust");
    }
  });
  Pins pins;
  for (size_t i = 0; i < names.size(); ++i) {
    if (answers[i]) pins[releases_pin(names[i])] = *answers[i];
  }
  return pins;
}

std::string recent_releases(const PackageName& package, const std::function<bool()>& should_stop) {
  constexpr size_t kMostReleases = 50;
  Strings versions = spellings(list_releases(package, {}, should_stop).sources);
  versions.resize(std::min(versions.size(), kMostReleases));
  return join(versions, " ");
}

Pins look_up_recent_releases(const std::shared_ptr<const Plan>& plan, bool again,
                             const std::function<bool()>& should_stop) {
  Pins pins;
  try {
    for (const auto& [name, versions] : Snapshot{plan}.known_versions()) {
      const std::string pin = recent_releases_pin(name);
      if (plan->takes_any_version(name) && (again || !plan->pins().contains(pin)) && !should_stop())
        pins[pin] = recent_releases(name, should_stop);
    }
  } catch (const Error& error) {
    if (!should_stop()) log_warning(error.sentence());
  }
  return pins;
}

Pins folder_pins(const Matrix& matrix) {
  Pins pins;
  for (const Package& package : matrix.packages) {
    const Source& source = package.settings.source;
    if (source.kind == Source::Kind::path && !pins.contains(source_pin(source)))
      pins[source_pin(source)] = folder_digest(source.location);
  }
  return pins;
}

void ask_side_by_side(size_t count, const std::function<void(size_t)>& ask) {
  constexpr size_t kAtOnce = 6;
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(count, kAtOnce)) {
    threads.emplace_back([&] {
      for (size_t i = next++; i < count; i = next++) ask(i);
    });
  }
}

}  // namespace wheelyard
