#include "core/plan/gpu_check.hpp"

#include <memory>
#include <variant>

#include "base/sha256.hpp"

namespace wheelyard {

GpuCheck gpu_check(const Plan& plan, const Cell& cell) {
  BuildInputs inputs{cell};
  if (const auto answer = plan.spec_for(cell); std::holds_alternative<Spec>(answer)) {
    inputs = static_cast<const BuildInputs&>(std::get<Spec>(answer));
  } else {
    inputs.recipe = std::make_shared<const Recipe>(Recipes::shipped().find(cell.package, cell.version));
    inputs.toolkit = std::make_shared<const CudaRelease>(CudaRelease{cell.flavour.cuda});
  }
  const Recipe& recipe = *inputs.recipe;
  return {.command = recipe.gpu_test,
          .test_key = recipe.gpu_test.empty() ? "" : sha256_hex(recipe.gpu_test),
          .imports = recipe.imports,
          .preload = recipe.preload,
          .requirements = inputs.filled(recipe.verify_requirements)};
}

}  // namespace wheelyard
