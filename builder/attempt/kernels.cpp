#include "builder/attempt/kernels.hpp"

#include <fmt/format.h>

#include "builder/host/reporter.hpp"

namespace wheelyard {

std::optional<std::string> require_its_kernels(const BuildInputs& inputs, const SourceSurvey& source,
                                               const WheelContents& wheel) {
  using Kernels = SourceSurvey::Kernels;
  const auto refusal = [&](const std::string& message) {
    return Diagnosed(source.switches.empty() ? message : message + "; " + source.switches,
                     "built-without-cuda", "if the wheel is right as it is, set `device_code: false`");
  };
  const std::optional<bool> is_required = inputs.recipe->device_code;
  if (!wheel.gpus().empty()) return std::nullopt;
  if (is_required == false)
    return inputs.has_cuda() ? std::optional("it has no device code, as `device_code: false` allows")
                             : std::nullopt;

  if (inputs.has_cuda()) {
    if (is_required == true) throw refusal("it has no device code, and `device_code` says that it must");
    if (source.kernels == Kernels::left_out)
      throw refusal(
          fmt::format("it has no device code: its build left out {} and fell back to the CPU", source.file));
    if (source.kernels == Kernels::doubtful) {
      throw refusal(fmt::format(
          "it has no device code, and its source does not show whether the CUDA code in {} was left out",
          source.file));
    }
    if (source.kernels == Kernels::run_time)
      return fmt::format(
          "it compiles or loads its kernels at run time, from {}, so their GPUs were not checked",
          source.file);
  }
  if (wheel.binaries.empty() && source.has_native_code && source.kernels != Kernels::run_time)
    throw refusal("it holds no compiled code, though its source has some to compile");
  return inputs.has_cuda() ? std::optional("it has no CUDA code of its own") : std::nullopt;
}

}  // namespace wheelyard
