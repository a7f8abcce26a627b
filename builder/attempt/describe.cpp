#include "builder/attempt/describe.hpp"

#include "builder/attempt/side_work.hpp"
#include "builder/attempt/source_build.hpp"
#include "builder/source/remote.hpp"

namespace wheelyard {

FetchedSource survey_source(const BuildInputs& inputs, const BuildSite& site, const SideHooks& hooks) {
  SideWork work(site, hooks);
  return fetch_source(work.context, inputs);
}

Description describe_source(BuildRequest request, const BuildSite& site, const SideHooks& hooks) {
  request.only_metadata = true;
  request.use_cache = false;  // a compiler cache belongs to one package, which is not known yet
  BuildInputs& inputs = request.inputs;
  require_buildable(inputs);
  SideWork work(site, hooks);
  Dependencies dependencies(request, work.context, work.host);
  SourceBuild build(request, work.context, work.journal, dependencies);

  // Without a history, setuptools-scm takes the cell's version.
  const FetchedSource& source = build.source();
  if (inputs.cell.version == Version()) {
    const bool is_folder = inputs.recipe->source.kind == Source::Kind::path;
    const auto tagged = is_folder ? tagged_version(inputs.recipe->source.location) : std::nullopt;
    inputs.cell.version = source.version.value_or(tagged.value_or(Version::parse("0.0.0").value()));
  }
  const Declared declared = build.ask_backend();
  Description description{.name = declared.name, .version = declared.version.without_local()};
  description.requirements = declared.requirements;
  description.build_requirements = source.build_requirements;
  description.files = source.files;
  description.requires_python = declared.requires_python;
  description.extras = declared.extras;
  return description;
}

}  // namespace wheelyard
