// The matrix as people see it: for each release and CPU, flavours by Pythons, with no square left
// unexplained.
#pragma once

#include "core/state/status.hpp"

namespace wheelyard {

enum class Presence {
  listed,     // a cell that is planned, queued, built on demand or has a wheel
  on_demand,  // a request would add it
  absent,     // the yard will not build it
};

std::string to_string(Presence presence);

// It names no cell, so that the many squares which stand alike are equal.
struct Square {
  Presence presence = Presence::listed;
  WheelState wheel = WheelState::none;
  WorkState work = WorkState::idle;
  bool green = false;
  std::string reason;  // why it failed, is blocked, waits or is absent, or that its wheel was yanked
  std::string gpu_summary;

  auto operator<=>(const Square&) const = default;
};

struct Grid {
  PackageName package;
  Version version;
  Arch arch = Arch::x86_64;
  std::vector<Python> pythons;
  std::map<Flavour, std::vector<Square>> rows;  // a square for each of `pythons`
};

// Something that the matrix asks for and that is in no grid, such as a torch that has no build for a CUDA.
struct Omission {
  std::string package;  // empty: it holds for all
  std::string reason;

  auto operator<=>(const Omission&) const = default;
};

struct Grids {
  std::vector<Grid> grids;  // by package, version and CPU
  std::vector<Omission> omissions;
};

Grids arrange_grids(const Plan& plan, const WheelIndex& index, const WorkRecord& work);

}  // namespace wheelyard
