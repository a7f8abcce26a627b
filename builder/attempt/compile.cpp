#include "builder/attempt/compile.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "builder/attempt/compile_request.hpp"
#include "builder/attempt/requirements.hpp"
#include "builder/toolchain/assemble.hpp"
#include "builder/wheel/libraries.hpp"
#include "core/assets.hpp"
#include "core/sha256.hpp"

namespace wheelyard {
namespace {

void append(Strings& list, const Strings& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Layer build_python(const Order& order, const FetchedSource& source, const Layer& base) {
  // Many setup.py files import these without declaring them.
  Strings requirements = {"setuptools", "wheel", "packaging", "ninja", "numpy", "psutil"};
  append(requirements, other_than_torch(source.build_requirements));
  append(requirements, order.filled(order.recipe.requirements));
  append(requirements, order.spec.settings->requirements);
  if (!order.repairs.setuptools.empty()) requirements.push_back(order.repairs.setuptools);
  // A cross build links against the target's CUDA libraries, which otherwise come with torch.
  if (order.is_cross() && order.has_cuda() && !order.needs_torch()) {
    requirements.push_back(fmt::format("nvidia-cuda-runtime=={}.*", order.spec.toolkit().version()));
  }
  return with_packages(base, requirements, {"setuptools", "packaging"});
}

const Mount* find_mount(const Toolchain& toolchain, std::string_view target) {
  const auto found = std::ranges::find(toolchain.mounts, target, &Mount::target);
  return found == toolchain.mounts.end() ? nullptr : &*found;
}

Environment portable_rpaths(const WheelContents& contents) {
  Environment changed;
  for (const Binary& binary : contents.binaries) {
    Strings kept = binary.rpaths;
    const auto is_outside = [](const std::string& folder) {
      return !folder.starts_with("$ORIGIN") && !folder.starts_with("${ORIGIN}");
    };
    if (std::erase_if(kept, is_outside) > 0) changed[binary.path] = join(kept, ":");
  }
  return changed;
}

}  // namespace

Toolchain prepare_toolchain(Workshop& workshop, const Order& order, const FetchedSource& source) {
  const Cell& cell = order.spec.cell;
  Toolchain toolchain{.versions = {{"wheelyard", std::string(program_version())}}};
  // `recorded` maps the layer's package names to the names under which their versions are kept.
  const auto add = [&](const Layer& layer, const Environment& recorded) {
    const Assembled assembled = assemble(workshop, layer);
    toolchain.mounts.insert(toolchain.mounts.end(), assembled.mounts.begin(), assembled.mounts.end());
    std::ranges::copy(assembled.packages, std::back_inserter(toolchain.packages));
    for (const auto& [package, version] : assembled.versions) {
      if (recorded.contains(package)) toolchain.versions[recorded.at(package)] = version;
    }
    return dump(assembled.versions);
  };

  const Layer base = order.base_layer();
  Strings dependencies = unpinned_from_torch(source.requirements);
  append(dependencies, order.filled(order.recipe.verify_requirements));
  if (!dependencies.empty()) require_resolvable(workshop, with_packages(base, dependencies));
  add(build_python(order, source, base),
      {{"python", "python"}, {"torch", "torch"}, {"setuptools", "setuptools"}});

  add(tools_layer(), {});
  std::string compilers = add(compiler_layer(order.gcc, cell.arch),
                              {{"gxx_impl_linux-64", "gcc"}, {"gxx_impl_linux-aarch64", "gcc"}});
  if (order.has_cuda()) compilers += add(cuda_layer(order.spec.toolkit()), {{"cuda-nvcc-impl", "nvcc"}});
  toolchain.compilers_id = sha256_hex(compilers);

  Strings system = order.recipe.system;
  append(system, order.spec.settings->system);
  if (!system.empty()) add(system_layer(system, cell.arch), {});
  return toolchain;
}

Compiled compile(Workshop& workshop, const Order& order, const FetchedSource& source,
                 const Toolchain& toolchain) {
  // Per package, since a package's code can write to it.
  const Path objects = workshop.cache / "objects" / order.spec.cell.package.str();
  make_step_folder(objects.parent_path());
  workshop.holds->add(objects);
  make_step_folder(objects);
  Step step{.program = "compile.py",
            .env = compile_environment(order, toolchain.compilers_id),
            .mounts = toolchain.mounts,
            .network = order.recipe.network ? Network::bridged : Network::none,
            .wheel_folder = workshop.scratch / "compiled"};
  step.mounts.push_back({source.folder, "/source"});
  step.mounts.push_back({objects, "/ccache", true});
  const Json result = run_step(workshop, step, compile_request(order, source, toolchain.compilers_id));
  require_success(result);
  Compiled compiled{result.at("wheel").get<std::string>()};
  // The package's code could have written the result, so only known names are taken from it.
  for (const char* name :
       {"cached", "device_code", "joined", "machine_code", "precompiled_header", "without_python"}) {
    const int files = result.value("shortcuts", Json::object()).value(name, 0);
    if (files > 0) compiled.shortcuts[name] = files;
  }
  return compiled;
}

Path mend(Workshop& workshop, const Toolchain& toolchain, const Path& wheel, const WheelContents& contents) {
  // A library that is not among the `system` packages is left to a dependency, and the gate looks for it
  // there.
  const Mount* system = find_mount(toolchain, "/opt/system");
  Strings keep_outside = never_bundled(contents);
  bool bundle = false;
  for (const std::string& soname : foreign_libraries(contents)) {
    const auto is_in = [&](const Mount* layer, const Path& folder) {
      return layer != nullptr && std::filesystem::exists(layer->host / folder / soname);
    };
    if (is_in(system, "lib") || is_in(find_mount(toolchain, "/opt/gcc"), "lib")) {
      bundle = true;
    } else {
      keep_outside.push_back(soname);
    }
  }
  const Environment rpaths = portable_rpaths(contents);
  if (rpaths.empty() && !bundle) return wheel;

  Step step{
      .program = "mend.py",
      .env = {{"PATH", "/opt/tools/bin:/usr/bin:/bin"}, {"LD_LIBRARY_PATH", "/opt/system/lib:/opt/gcc/lib"}},
      .mounts = toolchain.mounts,
      .wheel_folder = workshop.scratch / "mended"};
  step.mounts.push_back({wheel.parent_path(), "/source"});
  const Json result = run_step(workshop, step,
                               {{"wheel", wheel.filename().string()},
                                {"rpaths", rpaths},
                                {"bundle", bundle},
                                {"keep_outside", keep_outside}});
  require_success(result);
  return result.at("wheel").get<std::string>();
}

}  // namespace wheelyard
