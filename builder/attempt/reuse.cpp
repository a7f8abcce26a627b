#include "builder/attempt/reuse.hpp"

#include <algorithm>

#include "base/enum_names.hpp"
#include "core/torch/compatibility.hpp"
#include "wheel/binary/symbols.hpp"

namespace wheelyard {

TorchUse torch_use(const WheelContents& contents) {
  TorchUse use = contents.links_torch() ? TorchUse::stable_abi : TorchUse::none;
  for (const Binary& binary : contents.binaries) {
    if (std::ranges::count(binary.needed, "libtorch_python.so") > 0) return TorchUse::python_api;
    for (const std::string& name : binary.imports) {
      if (symbol_owner(name) != SymbolOwner::torch) continue;
      const bool is_shim = name.starts_with("aoti_torch_") || name.starts_with("torch_");
      use = std::max(use, is_shim ? TorchUse::stable_abi : TorchUse::cxx_api);
    }
  }
  return use;
}

std::optional<ReuseReason> reason_to_reuse(const BuildInputs& inputs, const Cell& donor, TorchUse use) {
  const Flavour& built = donor.flavour;
  const Flavour& wanted = inputs.cell.flavour;
  // Whatever the wheel's tags say, torch's own bindings are for one Python.
  if (use == TorchUse::python_api && donor.python != inputs.cell.python) return std::nullopt;
  if (built == wanted) return ReuseReason::any_python;
  if (!cuda_allows(built.cuda, wanted.cuda)) return std::nullopt;
  if (use == TorchUse::none) return ReuseReason::no_torch;
  if (use == TorchUse::stable_abi && built.torch <= wanted.torch) return ReuseReason::stable_abi;
  if (is_patch_of(built, wanted)) return ReuseReason::patch_release;
  if (inputs.recipe->reuse_across_torch) return ReuseReason::allowed;
  return std::nullopt;
}

std::string reuse_note(const Cell& donor, ReuseReason reason) {
  constexpr std::array<std::string_view, 5> kReasons{
      "it is not tied to one Python", "it links no torch", "it uses torch's stable ABI alone",
      "that is a patch release of the same torch", "the matrix says reuse_across_torch"};
  return "it is the build of " + donor.str() + ", since " + enum_name(kReasons, reason);
}

}  // namespace wheelyard
