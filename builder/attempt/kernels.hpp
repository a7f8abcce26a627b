// Whether a wheel may do without device code, or without any compiled code. Pure.
#pragma once

#include <optional>
#include <string>

#include "core/plan/build_inputs.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// What steps/cuda_sources.py found in the source and the build, for a wheel that has no device code.
struct SourceSurvey {
  enum class Kernels {
    none,
    run_time,  // the wheel holds them in a form that it compiles or loads when it runs
    left_out,  // the build can compile them, and did not
    doubtful,  // either of the last two, or the build has no use for them
  };

  Kernels kernels = Kernels::none;
  std::string file;  // one that has kernels
  bool has_native_code = false;
  std::string switches;  // a sentence on those by which its build may turn CUDA on
};

// The note for the cell, if there is anything to say. Throws Error for a wheel that fell back to the CPU or
// to plain Python, or that may have.
std::optional<std::string> require_its_kernels(const BuildInputs& inputs, const SourceSurvey& source,
                                               const WheelContents& wheel);

}  // namespace wheelyard
