// Decides which cell a guess stands for. docs/reference/guesses.md gives the rules.
#pragma once

#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"
#include "resolver/guess/guess.hpp"

namespace wheelyard {

struct Match {
  std::optional<Cell> cell;               // none: the guess fixes no cell
  const CellWheel* cell_wheel = nullptr;  // within the index: the wheel to hand out
  bool buildable = false;     // there is no wheel, and the matrix allows the build that would make one
  std::string reason;         // one sentence on why there is no wheel
  std::vector<Cell> nearest;  // on a miss: cells of the package that have a wheel, the closest first
};

Match match_guess(const Guess& guess, const Facts& facts, const Plan& plan, const WheelIndex& index);
// The same for somebody who names the cell.
Match match_exactly(const Cell& cell, const Plan& plan, const WheelIndex& index);

// Why a cell's wheel, with this ABI and this device code, is not what is wanted; or nothing.
std::optional<Refusal> misfit(const Cell& cell, bool cxx11abi, const std::vector<Gpu>& gpus,
                              std::optional<bool> wanted_abi, std::optional<Gpu> wanted_gpu);

// Whether device code for `built` runs on `gpu`.
bool runs_on(const std::vector<Gpu>& built, Gpu gpu);

}  // namespace wheelyard
