#include "service/add/examine.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/secret.hpp"
#include "base/url.hpp"
#include "builder/source/folder.hpp"
#include "builder/source/remote.hpp"
#include "core/pep/requirement.hpp"
#include "service/lookups.hpp"

namespace wheelyard {
namespace {

using Result = AddCandidate::Result;

constexpr const char* kPlainPython = "it is plain Python, which installers build in seconds";

bool is_open(const AddCandidate& candidate, bool from_index) {
  return candidate.result == Result::open &&
         (candidate.spec.source.kind == Source::Kind::index) == from_index;
}

Spec spec_of(const Plan& plan, const Package& package) {
  const auto answer = plan.spec_to_describe(package);
  if (const auto* refusal = std::get_if<Refusal>(&answer)) throw InputError(refusal->reason);
  return std::get<Spec>(answer);
}

std::vector<Requirement> requirements_of(const Description& description) {
  std::vector<Requirement> all;
  for (const Strings& texts : {description.requirements, description.build_requirements}) {
    for (const std::string& text : texts) {
      if (const auto one = Requirement::parse(text); one && !one->is_for_extra()) all.push_back(*one);
    }
  }
  return all;
}

// Finds the content's digest. A ref is resolved anew, whatever an earlier try has pinned.
Spec pinned_spec(AddCandidate& candidate, const Plan& plan, const Path& folder, SourceReader& reader) {
  Source& source = candidate.spec.source;
  if (source.kind == Source::Kind::url && source.sha256.empty()) {
    Spec unhashed = spec_of(plan, plan.matrix().entry_of(candidate.spec, folder));
    unhashed.source_digest = new_secret();  // so that no cache has it
    source.sha256 = reader.survey(unhashed).sha256.value();
  }
  Spec spec = spec_of(plan, plan.matrix().entry_of(candidate.spec, folder));
  if (source.kind == Source::Kind::git)
    spec.source_digest = candidate.pins[source_pin(source)] =
        resolve_ref(source, [&] { return reader.should_stop(); });
  if (source.kind == Source::Kind::path) {
    if (std::filesystem::is_empty(source.location))
      throw InputError("the folder is empty",
                       "if it is a submodule, run `git submodule update --init --recursive`");
    spec.source_digest = folder_digest(source.location);
  }
  return spec;
}

void examine_source(AddCandidate& candidate, const Plan& plan, const Path& folder, SourceReader& reader,
                    const std::set<PackageName>& names) {
  log_info("reading " + without_credentials(candidate.spec.str(folder)));
  const Spec spec = pinned_spec(candidate, plan, folder, reader);
  const bool is_wanted = reader.survey(spec).files.count() > 0 || candidate.where.empty();
  try {
    candidate.description = reader.describe(spec, names);
  } catch (const Error& error) {
    if (is_infrastructure_error(error)) throw;
    if (is_wanted) {
      throw Error(
          error.what(),
          (error.hint().empty() ? "" : error.hint() + ". Or ") +
              std::string("list it with `name`, `versions` and `source`, and it gets a cell and a shell"));
    }
  }
  const PackageName& name = candidate.description.name;
  if (is_wanted && candidate.spec.name.value_or(name) != name)
    throw InputError(fmt::format("the source is {}, not {}", name.str(), candidate.spec.name->str()),
                     "correct the name, or leave it out");
  Package package = plan.matrix().entry_of(candidate.spec, folder);
  candidate.pins[description_pin(package)] = candidate.description.str();
  if (!is_wanted) return candidate.settle(Result::installed, kPlainPython);
  // Only the name tells which recipe applies.
  package.name = name;
  package.versions = {candidate.description.version};
  const auto named = plan.spec_to_describe(package);
  if (const Spec* own = std::get_if<Spec>(&named); own != nullptr && candidate.reason.empty())
    candidate.reason = own->caution();
}

// The yard verifies a wheel with its dependencies, so it needs those that no index has.
void keep_plain_dependencies(std::vector<AddCandidate>& candidates) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    std::set<PackageName> needed;
    for (const AddCandidate& candidate : candidates) {
      if (candidate.result != Result::open) continue;
      for (const Requirement& requirement : requirements_of(candidate.description))
        needed.insert(requirement.package);
    }
    for (AddCandidate& candidate : candidates) {
      if (candidate.result != Result::installed || !needed.contains(candidate.description.name)) continue;
      candidate.settle(Result::open, "another of these needs it");
      has_changed = true;
    }
  }
}

void add_required_repositories(std::vector<AddCandidate>& candidates, size_t dependant) {
  constexpr size_t kMostCandidates = 2000;
  const Description description = candidates[dependant].description;
  for (const Requirement& requirement : requirements_of(description)) {
    if (!requirement.url || !requirement.url->starts_with("git+") || candidates.size() >= kMostCandidates)
      continue;
    AddCandidate more{.text = *requirement.url,
                      .reason = description.name.str() + " needs it",
                      .spec = parse_package_spec(*requirement.url, {})};
    const auto is_it = [&](const AddCandidate& other) {
      return is_same_source(other.spec.source, more.spec.source);
    };
    if (std::ranges::none_of(candidates, is_it)) candidates.push_back(more);
  }
}

// Finds its version, and settles it if the index has a wheel.
void ask_index(AddCandidate& candidate, const Plan& plan) {
  const PackageName& name = candidate.spec.name.value();
  const VersionRange& range = candidate.spec.range;
  const auto& pythons = plan.matrix().defaults.axes.python;
  candidate.description.name = name;
  // A package with a recipe may have a wheel that compiles when it runs.
  if (!candidate.where.empty() && !pythons.empty() && !plan.matrix().has_index_recipe(name)) {
    const Releases releases = list_releases(name, pythons.back(), {});
    const auto wheel = range.newest_of(releases.wheels);
    const auto release = range.newest_of(releases.sources);
    if (wheel && wheel >= release)
      return candidate.settle(Result::installed, "the package index has a wheel of it");
    if (!release)
      return candidate.settle(Result::skipped,
                              "the package index has no such release for Python " + pythons.back().typed());
    candidate.description.version = *release;
  } else {
    candidate.description.version = latest_release(name, range, {});
  }
}

void examine_release(AddCandidate& candidate, const Plan& plan, SourceReader& reader) {
  Package package = plan.matrix().entry_of(candidate.spec);
  Description& description = candidate.description;
  package.versions = {description.version};
  const Spec spec = spec_of(plan, package);
  if (!spec.recipe->unbuildable.empty())
    throw InputError(
        fmt::format("{} cannot be built: {}", description.version.str(), trim(spec.recipe->unbuildable)));
  if (candidate.reason.empty()) candidate.reason = spec.caution();
  const FetchedSource source = reader.survey(spec);
  description.files = source.files;
  description.requirements = source.requirements;
  if (source.files.count() == 0 && !candidate.where.empty())
    return candidate.settle(Result::installed, kPlainPython);
  candidate.pins[description_pin(package, description.version)] = description.str();
  if (package.latest) candidate.pins[latest_pin(package.name, package.range)] = description.version.str();
}

template <typename Action>
void try_to(AddCandidate& candidate, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    candidate.fail(error);
  }
}

}  // namespace

void examine_sources(std::vector<AddCandidate>& candidates, const Plan& plan, const Path& folder,
                     SourceReader& reader) {
  std::set<PackageName> names = own_names(plan);
  for (const AddCandidate& candidate : candidates) {
    const auto name = candidate.spec.name ? candidate.spec.name : likely_name(candidate.spec.source);
    if (name && is_open(candidate, false)) names.insert(*name);
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!is_open(candidates[i], false)) continue;
    const auto& packages = plan.matrix().packages;
    const auto listed = std::ranges::find_if(packages, [&](const Package& own) {
      return is_same_source(own.settings.source, candidates[i].spec.source);
    });
    if (listed != packages.end()) {
      candidates[i].settle(Result::present, "it is at " + listed->where);
      candidates[i].position = listed->position;
      candidates[i].description.name = listed->name;
      continue;
    }
    try_to(candidates[i], [&] { examine_source(candidates[i], plan, folder, reader, names); });
    if (!candidates[i].description.name.str().empty()) names.insert(candidates[i].description.name);
    if (candidates[i].result == Result::open) add_required_repositories(candidates, i);
  }
  keep_plain_dependencies(candidates);
}

void examine_releases(std::vector<AddCandidate>& candidates, const Plan& plan, SourceReader& reader) {
  std::vector<AddCandidate*> open;
  for (AddCandidate& candidate : candidates) {
    if (!is_open(candidate, true)) continue;
    const PackageName& name = candidate.spec.name.value();
    const auto& packages = plan.matrix().packages;
    const auto listed = std::ranges::find_if(packages, [&](const Package& own) {
      if (own.name != name ||
          (own.has_source() && (candidate.where.empty() || !own.versions[0].local().empty())))
        return false;
      const bool has_version =
          (candidate.spec.range.exact() || own.has_source()) && candidate.spec.range.newest_of(own.versions);
      return has_version || (own.latest && own.range.str() == candidate.spec.range.str());
    });
    const auto is_its_source = [&](const AddCandidate& other) {
      return other.spec.source.kind != Source::Kind::index && other.description.name == name;
    };
    if (name.str() == "torch" || name.str() == "torchvision" || name.str() == "torchaudio") {
      candidate.settle(Result::skipped,
                       "it comes from PyTorch, and `axes` says which torch the yard builds for");
    } else if (listed != packages.end()) {
      candidate.settle(Result::present, "it is at " + listed->where);
      candidate.position = listed->position;
    } else if (!candidate.where.empty() && std::ranges::any_of(candidates, is_its_source)) {
      candidate.settle(Result::skipped, "another line gives its source");
    } else {
      open.push_back(&candidate);
    }
  }
  ask_side_by_side(open.size(), [&](size_t i) {
    if (!reader.should_stop()) try_to(*open[i], [&] { ask_index(*open[i], plan); });
  });
  for (AddCandidate* candidate : open) {
    if (reader.should_stop()) throw Stopped();
    if (candidate->result == Result::open)
      try_to(*candidate, [&] { examine_release(*candidate, plan, reader); });
  }
}

}  // namespace wheelyard
