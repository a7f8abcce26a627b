#include "builder/attempt/pipeline.hpp"

#include <utility>

#include <fmt/format.h>

#include "builder/attempt/compile.hpp"
#include "builder/attempt/describe.hpp"
#include "builder/attempt/journal.hpp"
#include "builder/attempt/repair.hpp"
#include "builder/attempt/reuse.hpp"
#include "builder/attempt/side_work.hpp"
#include "builder/attempt/source_build.hpp"
#include "builder/attempt/upstream.hpp"
#include "builder/attempt/verify.hpp"
#include "builder/host/step_user.hpp"
#include "builder/source/remote.hpp"
#include "builder/toolchain/assemble.hpp"
#include "wheel/retag.hpp"

namespace wheelyard {
namespace {

void require_passed(const Verdict& verdict) {
  const Check* failure = first_failure(verdict.checks);
  if (failure == nullptr) return;
  if (!failure->cause) throw Error(failure->detail);
  const char* hint =
      failure->name == Check::kLoad
          ? "`dependencies` adds what the package imports and does not declare, and `patches` mend its code"
          : "";
  throw Diagnosed(fmt::format("the {} check failed: {}", failure->name, failure->detail), *failure->cause,
                  hint);
}

class Pipeline {
 public:
  Pipeline(BuildRequest request, StepContext& context, Journal& journal, AttemptHost& host,
           BuildResult& result)
      : request_(std::move(request)), context_(context), journal_(journal), host_(host), result_(result) {}

  // A current wheel is only verified again, and another cell's wheel is taken if it fits.
  CheckedWheel run() {
    try {
      if (request_.current) return verify_again(*request_.current);
    } catch (const Error& error) {
      if (request_.current->origin == WheelOrigin::built || is_infrastructure_error(error)) throw;
      journal_.say(fmt::format("the {} wheel does not pass ({}), so the cell is built",
                               to_string(request_.current->origin), error.what()));
    }
    if (auto reused = try_reuse()) return *std::move(reused);
    if (auto taken = try_upstream()) return *std::move(taken);
    return build_from_source();
  }

  void compile_shard() {
    if (try_reuse() || try_upstream()) return;  // so will the final build
    journal_.enter(Stage::fetch);
    require_pinned_source();
    SourceBuild(request_, context_, journal_, dependencies_).build();
  }

 private:
  const BuildInputs& inputs() const { return request_.inputs; }
  const Cell& cell() const { return request_.inputs.cell; }

  CheckedWheel verify_again(const PublishedWheel& current) {
    journal_.enter(Stage::verify);
    const Path wheel = copy_out(current.file);
    const WheelContents contents = read_wheel_contents(wheel, context_.scratch);
    CheckedWheel checked{current.file, verify(wheel, contents, current.origin)};
    if (first_failure(checked.verdict.checks) != nullptr) result_.rejected = checked;
    require_passed(checked.verdict);
    return checked;
  }

  std::optional<CheckedWheel> try_reuse() try {
    if (!request_.donor || !request_.takes("reused_wheel")) return std::nullopt;
    const PublishedWheel& donor = *request_.donor;
    journal_.enter(Stage::repair);
    Path wheel = copy_out(donor.file);
    WheelContents contents = read_wheel_contents(wheel, context_.scratch);
    const auto reason = reason_to_reuse(inputs(), donor.cell, torch_use(contents),
                                        names_torch_version(wheel, donor.cell.flavour.torch));
    if (!reason) return std::nullopt;
    if (const auto lacking = lacking_requirement(declared_requirements(), contents.requires_dist))
      throw Error("it does not require " + *lacking);
    CheckedWheel checked{.file = donor.file, .build_notes = reuse_notes(donor, *reason)};
    journal_.say(checked.build_notes.front());
    // A wheel's name and its pin say which flavour it is for, so another flavour gets a copy. So does a cell
    // whose installers would take another wheel.
    if (donor.cell.flavour != cell().flavour ||
        !is_chosen_rightly(contents.name, cell().python, cell().arch, request_.rivals)) {
      wheel = retag(wheel, contents, variant_for(contents), "finished");
      contents = read_wheel_contents(wheel, context_.scratch);
      checked.file = {contents.name, file_sha256(wheel)};
      checked.built = {wheel, contents};
      checked.materials.reused = donor.file;
    }

    journal_.enter(Stage::verify);
    checked.verdict = verify(wheel, contents);
    require_passed(checked.verdict);
    journal_.report().shortcuts = {{"reused_wheel", 1}};
    return checked;
  } catch (const Error& error) {
    if (is_infrastructure_error(error)) throw;
    journal_.say(fmt::format("that wheel does not pass here ({}), so the cell is built", error.what()));
    return std::nullopt;
  }

  std::optional<CheckedWheel> try_upstream() try {
    if (!request_.may_take_upstream) return std::nullopt;
    journal_.enter(Stage::fetch);
    const UpstreamWheel asset = fetch_upstream(request_, context_, journal_, dependencies_);
    journal_.enter(Stage::repair);
    Variant variant = variant_for(asset.contents);
    variant.requirements = inputs().filled(inputs().recipe->dependencies);
    const Path wheel = retag(asset.file, asset.contents, variant, "finished");
    CheckedWheel checked{.build_notes = {"it is upstream's own wheel, from " + asset.url},
                         .origin = WheelOrigin::upstream};
    checked.built = {wheel, read_wheel_contents(wheel, context_.scratch)};
    checked.file = {checked.built->contents.name, file_sha256(wheel)};
    checked.materials.upstream_url = asset.url;
    checked.materials.upstream_sha256 = file_sha256(asset.file);

    journal_.enter(Stage::verify);
    checked.verdict = verify(wheel, checked.built->contents, WheelOrigin::upstream);
    require_passed(checked.verdict);
    return checked;
  } catch (const Error& error) {
    if (is_infrastructure_error(error)) throw;
    journal_.say(
        fmt::format("upstream has no wheel for this cell ({}), so the cell is compiled", error.what()));
    return std::nullopt;
  }

  // A setup.py may choose them by the version of Python or of torch.
  Strings declared_requirements() {
    const SideHooks hooks{
        .should_stop = [&] { return journal_.should_stop(); },
        .copy_wheel = [&](const WheelFile& wheel, const Path& to) { host_.copy_wheel(wheel, to); }};
    const BuildSite site{context_.sandbox, context_.cache, context_.scratch, context_.limits};
    return describe_source(request_, site, hooks).requirements;
  }

  CheckedWheel build_from_source() {
    journal_.enter(Stage::fetch);
    require_pinned_source();
    auto [source, toolchain, compiled, contents] =
        SourceBuild(request_, context_, journal_, dependencies_).build();

    journal_.enter(Stage::repair);
    CheckedWheel checked{.build_notes = compiled.notes, .materials = {source.sha256, toolchain.packages}};
    const Path repaired = repair_wheel(context_, inputs(), toolchain, compiled.wheel, contents);
    if (repaired != compiled.wheel) contents = read_wheel_contents(repaired, context_.scratch);
    Variant variant = variant_for(contents);
    variant.requirements = inputs().filled(inputs().recipe->dependencies);
    append(variant.requirements, dependencies_.pins_for_urls(contents.requires_dist));
    const auto finish = [&, &contents = contents](const Path& folder) {
      const Path wheel = retag(repaired, contents, variant, folder);
      checked.built = {wheel, read_wheel_contents(wheel, context_.scratch)};
      checked.file = {checked.built->contents.name, file_sha256(wheel)};
    };
    finish("finished");

    journal_.enter(Stage::verify);
    checked.verdict = verify(checked.built->path, checked.built->contents);
    require_passed(checked.verdict);
    // It passed with these packages, so requiring them changes nothing that was checked.
    if (const Strings& undeclared = checked.verdict.undeclared; !undeclared.empty()) {
      std::erase(checked.verdict.notes, undeclared_note(undeclared));
      append(variant.requirements, undeclared);
      finish("amended");
    }
    if (!variant.requirements.empty())
      checked.build_notes.push_back("the yard added to its requirements: " +
                                    join(variant.requirements, ", "));
    append(checked.build_notes, dependencies_.notes());
    for (const std::string& note : checked.build_notes) journal_.say("note: " + note);
    return checked;
  }

  Path copy_out(const WheelFile& published) {
    Path wheel = empty_folder("served") / published.name.str();
    host_.copy_wheel(published, wheel);
    return wheel;
  }

  // A ref has no pin when git could not be asked at planning time. Asking now gives the reason, or the pin.
  void require_pinned_source() {
    const Source& source = inputs().recipe->source;
    if (source.kind != Source::Kind::git || inputs().source_digest) return;
    result_.commit = resolve_ref(source, [this] { return journal_.should_stop(); });
    throw Blocked("the git ref has only now been resolved", "build it again");
  }

  Variant variant_for(const WheelContents& contents) {
    Variant variant = Variant::of(*inputs().torch, host_.next_build_number());
    variant.fork = cell().version.local();
    variant.name = truthful_name(retagged_name(contents, variant), contents, cell().python, cell().arch,
                                 request_.rivals);
    variant.needs_torch = borrows_from_torch(contents);
    return variant;
  }

  Path retag(const Path& wheel, const WheelContents& contents, const Variant& variant, const Path& folder) {
    return retag_wheel(wheel, contents, variant, empty_folder(folder));
  }

  Path empty_folder(const Path& name) {
    remove_tree(context_.scratch / name);
    make_step_folder(context_.scratch / name);
    return context_.scratch / name;
  }

  Verdict verify(const Path& wheel, const WheelContents& contents, WheelOrigin origin = WheelOrigin::built) {
    const bool must_cover_gpus =
        !contents.gpus().empty() && (origin != WheelOrigin::imported || !inputs().default_gpus);
    const VerifyRequest request{inputs(), origin, must_cover_gpus ? inputs().gpus : std::vector<Gpu>()};
    Verdict verdict = verify_wheel(context_, dependencies_, request, wheel, contents);
    for (const Check& check : verdict.checks) {
      journal_.say(fmt::format("check {} {}: {}", check.name, to_string(check.result), check.detail));
    }
    for (const std::string& note : verdict.notes) journal_.say("note: " + note);
    return verdict;
  }

  BuildRequest request_;
  StepContext& context_;
  Journal& journal_;
  AttemptHost& host_;
  BuildResult& result_;
  Dependencies dependencies_{request_, context_, host_};
};

AttemptReport fail(Journal& journal, const Error& error) {
  const Diagnosis diagnosis = journal.diagnose(error);
  const bool says_more =
      diagnosis.cause != kUnknownCause && dynamic_cast<const Diagnosed*>(&error) == nullptr;
  journal.report().diagnosis = diagnosis;
  if (!says_more) return journal.finish(Outcome::failed, error.what());
  // A cause is worded for all its cases, so the failure's own words go with it.
  const std::string words(diagnosis.evidence.empty() ? "" : trim(diagnosis.evidence.front()));
  return journal.finish(
      Outcome::failed,
      words.empty() ? diagnosis.summary : diagnosis.summary + " (" + one_line(words).substr(0, 300) + ")");
}

}  // namespace

BuildResult build(const BuildRequest& request, const BuildSite& site, AttemptHost& host) {
  Journal journal(host);
  BuildResult result{.leases = std::make_shared<CacheLeases>()};
  try {
    require_buildable(request.inputs);
    result.scratch = std::make_shared<TempDir>(site.work);
    StepContext context{site.sandbox,           journal,     site.cache,
                        result.scratch->path(), site.limits, result.leases};
    Pipeline pipeline(request, context, journal, host, result);
    std::optional<CheckedWheel> wheel;
    if (request.is_shard) {
      pipeline.compile_shard();
    } else {
      wheel = pipeline.run();
    }
    result.report = journal.finish(Outcome::succeeded);
    result.wheel = std::move(wheel);
  } catch (const Stopped&) {
    result.report = journal.finish(Outcome::interrupted, "it was stopped");
  } catch (const NeedsWheel& need) {
    result.report = journal.finish(Outcome::interrupted, "it waits for " + need.cell.str());
    result.report.needs = need.cell;
  } catch (const Blocked& blocked) {
    result.report = journal.finish(Outcome::blocked, blocked.sentence());
    result.report.may_pass =
        result.report.progress.stage && dynamic_cast<const ToolchainFault*>(&blocked) == nullptr;
  } catch (const Fault& fault) {
    result.report = journal.finish(Outcome::interrupted, fault.sentence());
  } catch (const std::filesystem::filesystem_error& fault) {
    result.report = journal.finish(Outcome::interrupted, fault.what());
  } catch (const Error& error) {
    result.report = fail(journal, error);
  } catch (const std::exception& error) {
    result.report = fail(journal, Error(error.what()));
  }
  return result;
}

void fetch_all(BuildRequest request, const BuildSite& site, const SideHooks& hooks) try {
  const BuildInputs& inputs = request.inputs;
  require_buildable(inputs);
  SideWork work(site, hooks);
  Dependencies dependencies(request, work.context, work.host);
  SourceBuild build(request, work.context, work.journal, dependencies);
  build.toolchain();
  // The wheel will have the last word on what it requires, and nearly always says what its source does.
  Strings of_recipe = inputs.filled(inputs.recipe->verify_requirements);
  append(of_recipe, inputs.filled(inputs.recipe->dependencies));
  dependencies.install(verify_layer(base_layer(inputs),
                                    dependencies.without_own_urls(build.source().requirements), of_recipe));
} catch (const NeedsWheel&) {  // NOLINT(bugprone-empty-catch): the rest needs a wheel that is not built yet
}

}  // namespace wheelyard
