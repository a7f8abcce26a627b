// Whether another cell's wheel may serve this one, so that nothing is compiled. Pure: the gate has the last
// word, in this cell's own Python and torch.
#pragma once

#include <optional>

#include "core/plan/build_inputs.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// What a wheel's binaries need of torch.
enum class TorchUse { none, stable_abi, cxx_api, python_api };
TorchUse torch_use(const WheelContents& contents);

enum class ReuseReason { any_python, no_torch, stable_abi, patch_release, allowed };
// None if the donor's wheel may not serve the cell.
std::optional<ReuseReason> reason_to_reuse(const BuildInputs& inputs, const Cell& donor, TorchUse use);
std::string reuse_note(const Cell& donor, ReuseReason reason);

}  // namespace wheelyard
