// Brings a wheel that was built elsewhere into a yard.
#pragma once

#include "builder/attempt/verifier.hpp"
#include "core/plan/plan.hpp"
#include "store/yard.hpp"

namespace wheelyard {

using Verify = std::function<Verdict(const Path& wheel, const WheelContents& contents, const Cell& cell)>;

struct ImportedWheel {
  enum class Result {
    imported,
    updated,  // the yard had it, and it has gained evidence or cells
    unchanged,
  };
  Result result = Result::imported;
  Wheel wheel;
  std::vector<CellWheel> cell_wheels;
};

std::string to_string(ImportedWheel::Result result);

// Checks, retags and publishes the file for each cell of `flavour` that it serves. Unless `verify` is empty,
// it must first pass for the Pythons and CPUs that the plan has with this flavour, or else for one cell.
// Throws InputError if the file is broken or says that it is for something else, and Error if it fails.
ImportedWheel import_wheel(Yard& yard, const Plan& plan, const Path& file, const Flavour& flavour,
                           const Verify& verify, std::string_view actor);

// For a wheel that the yard has: saves these records of it. Returns whether there were any.
bool update_import(Yard& yard, const std::vector<CellWheel>& changed, std::string_view actor);

// Progress goes to standard error. Where the plan has the cell and names its GPUs, any device code in the
// wheel must cover them, unless `gpus` names others. The yard may be null. It and the site must outlive the
// result.
Verify verification(Yard* yard, const std::shared_ptr<const Plan>& plan, const SideSite& site,
                    const std::function<bool()>& should_stop,
                    const std::optional<std::vector<Gpu>>& gpus = {});

}  // namespace wheelyard
