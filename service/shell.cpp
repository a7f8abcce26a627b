#include "service/shell.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/yaml.hpp"
#include "core/matrix/edit.hpp"
#include "scheduler/attempt/request.hpp"
#include "service/build.hpp"
#include "service/live_plan.hpp"
#include "service/matrix_file.hpp"

namespace wheelyard {

Spec cell_for_shell(const Snapshot& snapshot, const std::string& selector) {
  std::set<Cell> tried;
  for (const auto& [cell, attempt] : snapshot.work->last_attempts) {
    if (std::holds_alternative<Spec>(snapshot.plan->spec_for(cell))) tried.insert(cell);
  }
  const std::vector<Cell> cells = chosen_cells(*snapshot.plan, {selector}, tried);
  const auto failed = std::ranges::find(cells, WorkState::failed,
                                        [&](const Cell& cell) { return snapshot.status(cell).work; });
  if (failed == cells.end() && cells.size() > 1) {
    throw InputError(fmt::format("{} matches {} cells, and none has failed", quote(selector), cells.size()),
                     "name one, as in " + cells.front().str());
  }
  return std::get<Spec>(snapshot.plan->spec_for(failed != cells.end() ? *failed : cells.front()));
}

ShellResult open_shell(Yard& yard, const Snapshot& snapshot, const Spec& spec, const std::string& command,
                       const BuildSite& site, int cores, bool use_cache,
                       const std::function<bool()>& should_stop) {
  const auto jobs = static_cast<int>(
      std::clamp<std::int64_t>(site.limits.memory_mb / spec.recipe->memory_per_job_mb, 1, cores));
  BuildRequest request = make_request(yard, snapshot, spec, jobs, use_cache);
  const std::optional<Attempt> last = snapshot.status(spec.cell).attempt;
  if (last && last->key.same_build(spec.key())) request.workarounds = last->workarounds;
  return run_shell(request, command, site, side_hooks(yard, should_stop));
}

std::string save_patch(const Path& matrix_file, Yard& yard, const Cell& cell, const std::string& patch) {
  const Path folder = matrix_folder(matrix_file);
  std::string name;
  for (int number = 1; name.empty() || std::filesystem::exists(folder / name); ++number)
    name = fmt::format("patches/{}-{}-{}.patch", cell.package.str(), cell.version.str(), number);
  write_file(folder / name, patch);

  try {
    // The matrix may have been edited while the shell was open.
    const std::string before = read_file(matrix_file, Yaml::kLargest);
    const Plan plan = load_plan(matrix_file, &yard, Lookup::none);
    const Package* package = plan.package_of(cell.package, cell.version);
    if (package == nullptr) throw Error("the matrix no longer has " + cell.package.str());
    const auto with_entry = [&](const std::string& keys) {
      return with_package(before, matrix_file.string(),
                          fmt::format("{{{}, patches: [{}]}}", keys, yaml_scalar(name)));
    };
    std::string after;
    if (package->is_requested) {
      after = with_entry("fork: true, source: " +
                         yaml_scalar(PackageSpec{.source = package->settings.source}.str()));
    } else if (package == &plan.matrix().defaults) {
      after = with_entry(fmt::format("name: {}, versions: [{}]", cell.package.str(), cell.version.str()));
    } else {
      after = with_setting(before, matrix_file, *package, "patches", name);
    }
    replace_matrix(matrix_file, before, after);
  } catch (const std::exception& error) {
    throw Error(fmt::format("the edits are in {}, but the matrix was not changed: {}", name, error.what()),
                "add that file to the package's `patches`");
  }
  return name;
}

}  // namespace wheelyard
