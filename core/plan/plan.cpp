#include "core/plan/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/url.hpp"
#include "core/plan/crossing.hpp"

namespace wheelyard {
namespace {

constexpr size_t kMostCells = 100'000;

std::optional<std::string> known_digest(const Source& source, const Pins& pins) {
  constexpr size_t kCommitLength = 40;
  if (source.kind == Source::Kind::index) return std::nullopt;
  if (source.kind == Source::Kind::url) return source.sha256;
  if (const auto pin = pins.find(source_pin(source)); pin != pins.end()) return pin->second;
  const bool is_commit = source.ref.size() == kCommitLength &&
                         source.ref.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_commit ? std::optional(source.ref) : std::nullopt;
}

// A package's `exclude`, parsed.
class Exclusions {
 public:
  explicit Exclusions(const Package& package) {
    for (const std::string& glob : package.exclude) globs_.emplace_back(glob, excluded_by(glob));
  }

  std::optional<Refusal> against(const Cell& cell) const {
    for (const auto& [text, selection] : globs_) {
      if (selection.selects(cell))
        return Refusal{fmt::format("the matrix excludes {} for {}", quote(text), cell.package.str())};
    }
    return std::nullopt;
  }

 private:
  std::vector<std::pair<std::string, Selection>> globs_;
};

std::optional<Refusal> why_unbuildable(const Recipe& recipe, const Package& package, const Version& version) {
  if (recipe.unbuildable.empty() || package.settings.source.kind != Source::Kind::index) return std::nullopt;
  return Refusal{
      fmt::format("{} {} cannot be built: {}", package.name.str(), version.str(), trim(recipe.unbuildable))};
}

std::optional<Refusal> why_not_flavour(const Recipe& recipe, const Cell& cell) {
  if (!recipe.torch.contains(cell.flavour.torch)) {
    return Refusal{
        fmt::format("{} {} needs torch{}", cell.package.str(), cell.version.str(), recipe.torch.str())};
  }
  if (recipe.needs_cuda && cell.flavour.cuda.is_cpu()) {
    return Refusal{cell.package.str() +
                   " needs CUDA, so it has no cpu build; name a CUDA release under `cuda`"};
  }
  return std::nullopt;
}

std::optional<Refusal> why_not_toolchain(const BuildSettings& settings, const TorchBuild& build,
                                         const CudaRelease& toolkit) {
  if (toolkit.cuda.major != build.flavour.cuda.major) {
    return Refusal{fmt::format("`toolchain` asks for CUDA {}, which can build only for a torch with CUDA {}",
                               toolkit.cuda.version(), toolkit.cuda.major)};
  }
  if (settings.gcc && !toolkit.cuda.is_cpu() && *settings.gcc > toolkit.max_gcc) {
    return Refusal{fmt::format("`toolchain` asks for gcc {}, and CUDA {} accepts up to {}", *settings.gcc,
                               toolkit.cuda.version(), toolkit.max_gcc)};
  }
  if (settings.gcc && *settings.gcc < build.min_gcc) {
    return Refusal{fmt::format("`toolchain` asks for gcc {}, and torch {} needs {} or newer", *settings.gcc,
                               build.flavour.torch.str(), build.min_gcc)};
  }
  return std::nullopt;
}

Pruned dropped(const PackageName& package, std::string version, std::string reason) {
  return {package.str(), std::move(version), "*", "*", "*", "*", "*", std::move(reason)};
}

Pruned dropped(const Cell& cell, const Refusal& refusal) {
  return {cell.package.str(),      cell.version.str(), cell.flavour.torch.str(),
          cell.flavour.cuda.str(), cell.python.str(),  "*",
          to_string(cell.arch),    refusal.reason};
}

}  // namespace

std::string latest_pin(const PackageName& package) {
  return "latest:" + package.str();
}

std::string source_pin(const Source& source) {
  if (source.kind == Source::Kind::path) return "path:" + source.location;
  if (source.kind == Source::Kind::git)
    return fmt::format("git:{}#{}", without_credentials(source.location), source.ref);
  return "archive:" + source.sha256;
}

std::string torch_pin(const Version& minor) {
  return "torch:" + minor.minor_series();
}

Plan::Plan() : matrix_(std::make_shared<const Matrix>(Matrix{.catalogue = Catalogue::shipped()})) {}

Plan::Plan(Matrix matrix, Pins pins)
    : matrix_(std::make_shared<const Matrix>(std::move(matrix))), pins_(std::move(pins)) {
  index_packages();
  add_cells();
}

void Plan::index_packages() {
  // Other versions go to the entry with none, else to the one with `latest`, else to the first.
  const auto openness = [](const Package& package) {
    return package.latest ? 1 : package.versions.empty() ? 2 : 0;
  };
  const std::vector<Package>& packages = matrix_->packages;
  for (size_t entry = 0; entry < packages.size(); ++entry) {
    const Package& package = packages[entry];
    entries_.push_back({{matrix_, &package.settings}, known_digest(package.settings.source, pins_)});
    auto& versions = listed_[package.name];
    for (const Version& version : package.versions) versions.emplace(version, entry);
    if (package.settings.source.kind != Source::Kind::index) continue;
    size_t& open = open_.emplace(package.name, entry).first->second;
    if (openness(package) > openness(packages[open])) open = entry;
  }
  // Afterwards, so that an entry which names the newest version keeps it.
  for (size_t entry = 0; entry < packages.size(); ++entry) {
    if (!packages[entry].latest) continue;
    const PackageName& name = packages[entry].name;
    const auto pin = pins_.find(latest_pin(name));
    if (const auto version = pin != pins_.end() ? Version::parse(pin->second) : std::nullopt) {
      listed_[name].emplace(*version, entry);
    } else {
      pruned_.push_back(dropped(
          name, "latest",
          fmt::format("the newest release of {} has not been found on the package index yet", name.str())));
    }
  }
}

void Plan::add_cells() {
  Crossing crossing(matrix_->catalogue, pins_, pruned_);
  std::vector<const std::vector<Target>*> targets(matrix_->packages.size());
  size_t count = 0;
  for (const auto& [name, versions] : listed_) {
    for (const auto& [version, entry] : versions) {
      if (targets[entry] == nullptr) targets[entry] = &crossing.targets(matrix_->packages[entry].axes);
      if ((count += targets[entry]->size()) <= kMostCells) continue;
      throw InputError(fmt::format("{}: with {}, the matrix is over the limit of 100,000 cells",
                                   matrix_->packages[entry].where, name.str()),
                       "list fewer versions or axis values, and let `on_demand` build the rest");
    }
  }

  specs_.reserve(count);
  std::vector<std::vector<std::optional<Refusal>>> excluded(
      matrix_->packages.size());  // by entry, then target
  for (const auto& [name, versions] : listed_) {
    for (const auto& [version, entry] : versions) {
      const Package& package = matrix_->packages[entry];
      const auto recipe = merged_recipe(entry, version);
      if (const auto refusal = why_unbuildable(*recipe, package, version)) {
        pruned_.push_back(dropped(name, version.str(), refusal->reason));
        continue;
      }
      const auto exclusions = excluded[entry].empty() ? std::optional(Exclusions(package)) : std::nullopt;
      for (size_t i = 0; i < targets[entry]->size(); ++i) {
        const auto& [build, python] = (*targets[entry])[i];
        const Cell cell{name, version, build->flavour, python, build->arch};
        if (exclusions) excluded[entry].push_back(exclusions->against(cell));
        const auto refusal = excluded[entry][i] ? excluded[entry][i] : why_not_flavour(*recipe, cell);
        auto answer = refusal ? *refusal : make_spec(entry, cell, *build, recipe);
        if (Spec* spec = std::get_if<Spec>(&answer)) {
          specs_.push_back(std::move(*spec));
        } else {
          pruned_.push_back(dropped(cell, std::get<Refusal>(answer)));
        }
      }
    }
  }
}

std::shared_ptr<const Recipe> Plan::merged_recipe(size_t entry, const Version& version) const {
  const Package& package = matrix_->packages[entry];
  return std::make_shared<const Recipe>(
      merge(Recipes::shipped().find(package.name, version), package.settings));
}

std::variant<Spec, Refusal> Plan::make_spec(size_t entry, const Cell& cell, const TorchBuild& build,
                                            std::shared_ptr<const Recipe> recipe) const {
  const auto& [settings, source_digest] = entries_[entry];
  const CudaRelease& toolkit = *catalogue().find(settings->toolkit.value_or(cell.flavour.cuda));
  Spec spec{{cell, std::move(recipe), {matrix_, &build}, {matrix_, &toolkit}, source_digest}, settings};
  if (const auto refusal = why_not_toolchain(*spec.settings, build, toolkit)) return *refusal;
  if (toolkit.cuda.is_cpu()) return spec;

  const std::vector<Gpu>& asked = matrix_->packages[entry].gpus;
  spec.default_gpus = asked.empty();
  for (const Gpu& gpu : asked.empty() ? build.gpus : asked)
    (toolkit.targets(gpu) ? spec.gpus : spec.cut_gpus).push_back(gpu);
  if (!spec.gpus.empty()) return spec;
  return Refusal{fmt::format("CUDA {} can target none of the GPUs {}; it covers {} to {}",
                             toolkit.cuda.version(), join(spellings(spec.cut_gpus), ", "),
                             toolkit.gpus.front().str(), Gpu{toolkit.gpus.back().number}.str())};
}

const Spec* Plan::find(const Cell& cell) const {
  const auto at = std::ranges::lower_bound(specs_, cell, {}, &Spec::cell);
  return at != specs_.end() && at->cell == cell ? &*at : nullptr;
}

std::variant<size_t, Refusal> Plan::entry_for(const PackageName& package, const Version& version) const {
  const auto named = listed_.find(package);
  if (named == listed_.end()) {
    return Refusal{
        fmt::format("the matrix does not name {}; the operator can add it under `packages`", package.str())};
  }
  if (const auto listed = named->second.find(version); listed != named->second.end()) return listed->second;
  if (const auto open = open_.find(package); open != open_.end()) return open->second;
  return Refusal{fmt::format("{} is built from the matrix's own source, which is version {}", package.str(),
                             named->second.rbegin()->first.str())};
}

std::variant<Spec, Refusal> Plan::spec_for(const Cell& cell) const {
  if (const Spec* spec = find(cell)) return *spec;
  const auto entry = entry_for(cell.package, cell.version);
  if (const auto* refusal = std::get_if<Refusal>(&entry)) return *refusal;
  const auto build = find_build(catalogue(), cell.flavour, cell.python, cell.arch);
  if (const auto* refusal = std::get_if<Refusal>(&build)) return *refusal;

  // One spelling of the version, and so one key, however it was asked for.
  Cell spelled = cell;
  const auto& versions = listed_.at(cell.package);
  if (const auto listed = versions.find(cell.version); listed != versions.end())
    spelled.version = listed->first;

  const Package& package = matrix_->packages[std::get<size_t>(entry)];
  const auto recipe = merged_recipe(std::get<size_t>(entry), cell.version);
  if (const auto refusal = Exclusions(package).against(cell)) return *refusal;
  if (const auto refusal = why_unbuildable(*recipe, package, cell.version)) return *refusal;
  if (const auto refusal = why_not_flavour(*recipe, cell)) return *refusal;
  auto answer = make_spec(std::get<size_t>(entry), spelled, *std::get<const TorchBuild*>(build), recipe);
  if (matrix_->on_demand || std::holds_alternative<Refusal>(answer)) return answer;
  return Refusal{
      fmt::format("{} is not in the matrix; the operator can add it, or set `on_demand: true`", cell.str())};
}

BuildInputs Plan::inputs_for_import(const Cell& cell) const {
  const TorchBuild* torch = catalogue().find(cell.flavour, cell.arch);
  if (torch == nullptr) {
    throw InputError(fmt::format("torch {} has no {} build", cell.flavour.str(), to_string(cell.arch)),
                     "name another flavour, or add this one under `flavours` in the matrix");
  }
  const Recipe recipe = merge(Recipes::shipped().find(cell.package, cell.version), {.links_torch = true});
  return {cell,
          std::make_shared<const Recipe>(recipe),
          {matrix_, torch},
          {matrix_, catalogue().find(cell.flavour.cuda)}};
}

}  // namespace wheelyard
