#include "builder/attempt/pipeline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "builder/attempt/compile.hpp"
#include "builder/attempt/reuse.hpp"
#include "builder/attempt/verify.hpp"
#include "builder/diagnose/diagnose.hpp"
#include "builder/source/remote.hpp"
#include "builder/toolchain/assemble.hpp"
#include "builder/wheel/retag.hpp"
#include "store/attempts.hpp"
#include "store/pins.hpp"
#include "store/wheels.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kReuseNote = "it is the build of ";

bool is_reuse_note(const std::string& note) {
  return note.starts_with(kReuseNote);
}

bool is_the_machine_s(const Error& error) {
  return dynamic_cast<const Fault*>(&error) != nullptr || dynamic_cast<const Blocked*>(&error) != nullptr;
}

class Pipeline {
 public:
  Pipeline(Yard& yard, Workshop& workshop, Journal& journal, Order order)
      : yard_(yard), workshop_(workshop), journal_(journal), order_(std::move(order)) {}

  void verify_again(const Fit& served) {
    journal_.enter("verify");
    const Path wheel = copy_out(*served.wheel);
    Trial trial = make_trial();
    trial.adopted = served.spec_key.empty();
    if (!served.wheel->gpus.empty() && !order_.spec.default_gpus) trial.gpus = order_.spec.gpus;
    Fit fit = verify(trial, wheel, read_wheel_contents(wheel, workshop_.scratch));
    fit.spec_key = served.spec_key;
    fit.wheel = served.wheel;
    std::ranges::copy_if(served.notes, std::back_inserter(fit.notes), is_reuse_note);
    save_fit(yard_, fit);
  }

  // Returns false if the donor's wheel may not serve this cell. Throws Error if it fails there.
  bool reuse(const Fit& donor) {
    journal_.enter("inspect");
    Path wheel = copy_out(*donor.wheel);
    WheelContents contents = read_wheel_contents(wheel, workshop_.scratch);
    const auto reason = reason_to_reuse(order_.spec, donor.cell, torch_use(contents));
    if (!reason) return false;
    const std::string note = fmt::format("{}{}, since {}", kReuseNote, donor.cell.str(), *reason);
    journal_.say(note);
    // A wheel's name and its pin say which flavour it is for, so another flavour gets a copy.
    const bool is_copy = donor.cell.flavour != cell().flavour;
    if (is_copy) {
      wheel = retag(wheel, contents);
      contents = read_wheel_contents(wheel, workshop_.scratch);
    }

    journal_.enter("verify");
    Trial trial = make_trial();
    if (!contents.gpus().empty()) trial.gpus = order_.spec.gpus;
    Fit fit = verify(trial, wheel, contents);
    fit.notes.push_back(note);
    journal_.attempt().shortcuts = {{"reused_wheel", 1}};
    if (is_copy) {
      const WheelName& name = donor.wheel->name;
      publish(wheel, contents, fit, "",
              {{"reused wheel", "pypi", name.package.str(), name.version.str(), name.str(),
                donor.wheel->sha256}});
    } else {
      fit.wheel = donor.wheel;
      save_fit(yard_, fit);
    }
    return true;
  }

  void build() {
    journal_.enter("fetch");
    require_pinned_source();
    const FetchedSource source = fetch_source(workshop_, order_.spec, order_.recipe);
    order_.repairs = repairs_of_siblings(cell(), remembered_repairs(yard_, cell().package, cell().version));
    const auto [toolchain, compiled] = compile_with_repairs(source);

    journal_.enter("inspect");
    const Path wheel = finish_wheel(toolchain, compiled.wheel);
    const WheelContents contents = read_wheel_contents(wheel, workshop_.scratch);

    journal_.enter("verify");
    Trial trial = make_trial();
    if (source.has_cuda_files || !contents.gpus().empty()) trial.gpus = order_.spec.gpus;
    publish(wheel, contents, verify(trial, wheel, contents), source.sha256, toolchain.packages);
  }

 private:
  const Cell& cell() const { return order_.spec.cell; }

  Path copy_out(const Wheel& published) {
    Path wheel = workshop_.scratch / "served" / published.name.str();
    remove_tree(wheel.parent_path());
    make_step_folder(wheel.parent_path());
    copy_wheel(yard_, published.id, wheel);
    return wheel;
  }

  void publish(const Path& wheel, const WheelContents& contents, const Fit& fit,
               const std::string& archive_sha256, const std::vector<ToolchainPackage>& made_with) {
    const Attempt& attempt = journal_.attempt();
    publish_wheel(
        yard_, {.file = wheel,
                .metadata = contents.metadata,
                .requires_python = contents.requires_python,
                .gpus = contents.gpus(),
                .attempt = attempt.id,
                .fits = {fit},
                .provenance = build_predicate(yard_.id(), order_.spec, attempt, archive_sha256, made_with)});
    journal_.say("published " + wheel.filename().string());
  }

  // A ref has no pin when git could not be asked at planning time. Asking now gives the reason, or the pin.
  void require_pinned_source() {
    const Source& source = order_.spec.settings->source;
    if (source.kind != Source::Kind::git || !order_.spec.source_digest.empty()) return;
    save_pins(yard_, {{source_pin(source), resolve_ref(source, [this] { return journal_.should_stop(); })}});
    throw Blocked("the git ref has only now been resolved", "build it again");
  }

  std::pair<Toolchain, Compiled> compile_with_repairs(const FetchedSource& source) {
    Attempt& attempt = journal_.attempt();
    while (true) {
      attempt.repairs = order_.repairs.ids();
      Toolchain toolchain = prepare_toolchain(workshop_, order_, source);
      attempt.toolchain = toolchain.versions;
      if (!source.sha256.empty()) attempt.toolchain["source_sha256"] = source.sha256;
      journal_.enter("compile");
      try {
        const Compiled compiled = compile(workshop_, order_, source, toolchain);
        attempt.shortcuts = compiled.shortcuts;
        return {std::move(toolchain), compiled};
      } catch (const Fault&) {
        throw;
      } catch (const Error& error) {
        const Diagnosis diagnosis = diagnose_failure(error, journal_);
        const auto repairs = next_repairs(order_.repairs, diagnosis, order_.job_count());
        if (!repairs) throw;
        order_.repairs = *repairs;
        journal_.say(fmt::format("{}; trying again with {}", diagnosis.cause, join(repairs->ids(), ", ")));
        journal_.enter("fetch");
      }
    }
  }

  Path finish_wheel(const Toolchain& toolchain, const Path& compiled) {
    WheelContents contents = read_wheel_contents(compiled, workshop_.scratch);
    if (contents.name.package != cell().package || contents.version.without_local() != cell().version) {
      throw Error(fmt::format("the source built {} {}, not {} {}", contents.name.package.str(),
                              contents.version.str(), cell().package.str(), cell().version.str()),
                  "correct `name` and `versions` in the matrix");
    }
    const Path mended = mend(workshop_, toolchain, compiled, contents);
    if (mended != compiled) contents = read_wheel_contents(mended, workshop_.scratch);
    return retag(mended, contents);
  }

  Path retag(const Path& wheel, const WheelContents& contents) {
    const Path folder = workshop_.scratch / "finished";
    remove_tree(folder);
    make_step_folder(folder);
    return retag_wheel(wheel, contents, {cell().flavour, order_.spec.cxx11abi, next_build_number(yard_)},
                       folder);
  }

  Trial make_trial() const {
    const BuildSettings& settings = *order_.spec.settings;
    Trial trial{.cell = cell(),
                .torch = order_.torch,
                .recipe = order_.recipe,
                .needs_torch = order_.needs_torch(),
                .test = settings.test,
                .gpu_test = settings.gpu_test.empty() ? order_.recipe.gpu_test : settings.gpu_test};
    trial.recipe.verify_requirements = order_.filled(order_.recipe.verify_requirements);
    return trial;
  }

  Fit verify(const Trial& trial, const Path& wheel, const WheelContents& contents) {
    const Verdict verdict = verify_wheel(workshop_, trial, wheel, contents);
    for (const Check& check : verdict.checks) {
      journal_.say(fmt::format("check {} {}: {}", check.name, to_string(check.result), check.detail));
    }
    if (const Check* failure = first_failure(verdict.checks)) {
      if (failure->cause.empty()) throw Error(failure->detail);
      throw Diagnosed(fmt::format("the {} check failed: {}", failure->name, failure->detail), failure->cause);
    }
    return {.cell = cell(),
            .cxx11abi = order_.spec.cxx11abi,
            .evidence = verdict.evidence,
            .notes = verdict.notes,
            .spec_key = order_.spec.key(),
            .test_key = order_.spec.test_key()};
  }

  Yard& yard_;
  Workshop& workshop_;
  Journal& journal_;
  Order order_;
};

}  // namespace

void make_green(Yard& yard, Workshop& workshop, Journal& journal, Order order) {
  const auto shelf = load_shelf(yard);
  const Fit* served = shelf->served(order.spec.cell);
  const bool is_imported = served != nullptr && served->spec_key.empty();
  const bool is_current = is_imported || (served != nullptr && served->spec_key == order.spec.key());
  const Fit* donor = order.use_cache ? find_donor(order.spec, *shelf) : nullptr;
  Pipeline pipeline(yard, workshop, journal, std::move(order));
  if (is_current) {
    try {
      return pipeline.verify_again(*served);
    } catch (const Error& error) {
      if (!is_imported || is_the_machine_s(error)) throw;
      journal.say(fmt::format("the imported wheel does not pass ({}), so the cell is built", error.what()));
    }
  }
  try {
    if (donor != nullptr && pipeline.reuse(*donor)) return;
  } catch (const Error& error) {
    if (is_the_machine_s(error)) throw;
    journal.say(fmt::format("that wheel does not pass here ({}), so the cell is built", error.what()));
  }
  pipeline.build();
}

void fetch_all(Workshop& workshop, const Order& order) {
  const FetchedSource source = fetch_source(workshop, order.spec, order.recipe);
  prepare_toolchain(workshop, order, source);
  // The wheel will have the last word on what it requires, and nearly always says what its source does.
  const Strings of_recipe = order.filled(order.recipe.verify_requirements);
  assemble(workshop, verify_layer(order.base_layer(), source.requirements, of_recipe));
}

Diagnosis diagnose_failure(const Error& error, Journal& journal) {
  const auto* known = dynamic_cast<const Diagnosed*>(&error);
  Diagnosis diagnosis =
      known != nullptr ? describe_cause(known->cause(), {error.what()}, Audience::yard) : journal.diagnose();
  if (diagnosis.cause == "unknown" && (diagnosis.evidence.empty() || !error.hint().empty())) {
    diagnosis.summary = error.what();
    diagnosis.evidence = {error.what()};
  }
  if (diagnosis.cause == "unknown" && !error.hint().empty()) diagnosis.remedy = error.hint();
  return diagnosis;
}

}  // namespace wheelyard
