#include "builder/attempt/toolchain.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/assets.hpp"
#include "builder/attempt/requirements.hpp"
#include "builder/toolchain/assemble.hpp"
#include "core/torch/compatibility.hpp"

namespace wheelyard {
namespace {

constexpr int kGccWithoutCuda = 13;
// The oldest for which conda-forge's aarch64 cross compiler and CUDA 13 were tried together.
constexpr int kCrossGcc = 14;

bool is_cross(const BuildInputs& inputs) {
  return inputs.cell.arch != host_arch();
}

Layer build_python(const BuildRequest& request, const FetchedSource& source, const Layer& base) {
  const BuildInputs& inputs = request.inputs;
  // The first calls the backend. Many setup.py files import the others without declaring them.
  Strings requirements = {"pyproject-hooks", "setuptools", "wheel", "packaging", "ninja", "numpy", "psutil"};
  append(requirements, other_than_torch(source.build_requirements));
  append(requirements, inputs.filled(inputs.recipe->requirements));
  if (const auto below = request.workarounds.setuptools_below)
    requirements.push_back(fmt::format("setuptools<{}", *below));
  // A cross build links against the target's CUDA libraries, which otherwise come with torch.
  if (is_cross(inputs) && inputs.has_cuda() && !inputs.recipe->links_torch) {
    requirements.push_back(fmt::format("nvidia-cuda-runtime=={}.*", inputs.toolkit->cuda.version()));
  }
  return with_packages(base, requirements, {"setuptools", "packaging"});
}

}  // namespace

void require_buildable(const BuildInputs& inputs) {
  const Cell& cell = inputs.cell;
  if (inputs.has_cuda() && !inputs.toolkit->has_toolkit) {
    throw Blocked(fmt::format("conda-forge has no compiler for CUDA {}", inputs.toolkit->cuda.version()),
                  "build the wheel elsewhere and `wheelyard import` it");
  }
  if (is_cross(inputs) && !can_cross_compile(cell.arch, cell.flavour.cuda)) {
    throw Blocked(fmt::format("this {} machine cannot cross-compile for {} with CUDA {}",
                              to_string(host_arch()), to_string(cell.arch), cell.flavour.cuda.version()),
                  fmt::format("build it on an {} machine", to_string(cell.arch)));
  }
}

int gcc_for(const BuildInputs& inputs) {
  const int usual = is_cross(inputs) ? kCrossGcc : inputs.has_cuda() ? inputs.toolkit->gcc : kGccWithoutCuda;
  return inputs.recipe->gcc.value_or(std::max(usual, inputs.torch->min_gcc));
}

Layer base_layer(const BuildInputs& inputs) {
  const Cell& cell = inputs.cell;
  return inputs.recipe->links_torch ? torch_layer(*inputs.torch, cell.python)
                                    : python_layer(cell.python, cell.arch);
}

Toolchain prepare_toolchain(StepContext& context, const BuildRequest& request, const FetchedSource& source) {
  const BuildInputs& inputs = request.inputs;
  const Cell& cell = inputs.cell;
  Toolchain toolchain{.versions = {{"wheelyard", std::string(program_version())}}};
  // `recorded` maps the layer's package names to the names under which their versions are kept.
  const auto add = [&](const Layer& layer, const Environment& recorded) {
    const Assembled assembled = assemble(context, layer);
    toolchain.mounts.insert(toolchain.mounts.end(), assembled.mounts.begin(), assembled.mounts.end());
    std::ranges::copy(assembled.packages, std::back_inserter(toolchain.packages));
    for (const auto& [package, version] : assembled.versions) {
      if (recorded.contains(package)) toolchain.versions[recorded.at(package)] = version;
    }
    return dump(assembled.versions);
  };

  const Layer base = base_layer(inputs);
  Strings dependencies = unpinned_from_torch(source.requirements);
  append(dependencies, inputs.filled(inputs.recipe->dependencies));
  append(dependencies, inputs.filled(inputs.recipe->verify_requirements));
  if (!dependencies.empty()) require_resolvable(context, with_packages(base, dependencies));
  add(build_python(request, source, base),
      {{"python", "python"}, {"torch", "torch"}, {"setuptools", "setuptools"}});

  add(tools_layer(), {});
  std::string compilers = add(compiler_layer(gcc_for(inputs), cell.arch),
                              {{"gxx_impl_linux-64", "gcc"}, {"gxx_impl_linux-aarch64", "gcc"}});
  if (inputs.has_cuda()) compilers += add(cuda_layer(inputs.toolkit->cuda), {{"cuda-nvcc-impl", "nvcc"}});
  toolchain.compilers_id = sha256_hex(compilers + std::to_string(kBuildRules));

  const Strings& system = inputs.recipe->system;
  if (!system.empty()) add(system_layer(system, cell.arch), {});
  return toolchain;
}

}  // namespace wheelyard
