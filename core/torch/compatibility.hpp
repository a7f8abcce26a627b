// Which builds of torch and CUDA can stand in for each other.
#pragma once

#include "core/torch/axes.hpp"

namespace wheelyard {

// Whether a patch release between these two changed a symbol that extensions use.
bool patch_break_between(const Version& a, const Version& b);
// Whether they differ only by patch releases of torch that changed no such symbol.
bool is_patch_of(const Flavour& built, const Flavour& wanted);
// Code for one CUDA release runs on the later ones of its major.
bool cuda_allows(Cuda built, Cuda wanted);
// Whether an x86_64 machine can build for that CPU and CUDA.
bool can_cross_compile(Arch target, Cuda cuda);

}  // namespace wheelyard
