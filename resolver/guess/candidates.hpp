// Chooses among the flavours that a bare guess leaves open.
#pragma once

#include "core/state/wheel_index.hpp"
#include "resolver/guess/constraints.hpp"

namespace wheelyard {

struct Candidate {
  Flavour flavour;
  bool cxx11abi = true;
};

// What keeps one wheel from serving both, or nothing.
std::optional<std::string_view> difference(const Candidate& a, const Candidate& b);

// The flavour whose wheel the guess gets, now or once it is built. Refuses where no flavour fits, and where
// the guess cannot tell apart two that need different wheels.
std::variant<Flavour, Refusal> choose_flavour(const Guess& guess, const Constraints& constraints,
                                              const Plan& plan, const WheelIndex& index);

// The fits of one version of a package.
std::span<const CellWheel> fits_of_version(const WheelIndex& index, const PackageName& package,
                                           const Version& version);

}  // namespace wheelyard
