// Reads a package and an environment out of pasted text: a "Guessing wheel URL" line, the output of
// `python -m torch.utils.collect_env`, or the log of a failed install.
#pragma once

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

// Each part is empty where the text does not tell it.
struct Clues {
  std::optional<PackageName> package;
  std::optional<Version> version;
  std::optional<Version> torch;
  std::optional<Cuda> cuda;
  std::optional<Python> python;
  std::optional<Arch> arch;
  std::optional<Gpu> gpu;  // the first one
  std::string refusal;     // why no wheel of a yard can fit
  std::string caveat;      // what was assumed, or is left open
};

// The plan and the index settle what a guess leaves open, as they would for the guess itself.
Clues read_clues(std::string_view text, const Plan& plan, const WheelIndex& index);

// The wheels that would spare somebody a failure.
struct WayOut {
  std::optional<Cell> cell;      // the one that fits, if the clues fix one
  std::vector<Cell> candidates;  // otherwise those that may, the newest first
  std::string advice;            // one sentence
};

// `cause` is an id of data/causes.yaml.
WayOut find_way_out(const Clues& clues, std::string_view cause, const WheelIndex& index);

}  // namespace wheelyard
