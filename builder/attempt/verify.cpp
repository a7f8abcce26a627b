#include "builder/attempt/verify.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "builder/attempt/requirements.hpp"
#include "builder/toolchain/assemble.hpp"
#include "builder/wheel/libraries.hpp"

namespace wheelyard {
namespace {

constexpr int kManylinuxGlibc = 28;

bool uses_torch(const Trial& trial, const WheelContents& contents) {
  const auto comes_with_torch = [](const std::string& soname) {
    return library_owner(soname) == LibraryOwner::cuda;
  };
  return trial.needs_torch || contents.links_torch() || requires_torch(contents.requires_dist) ||
         std::ranges::any_of(outside_libraries(contents), comes_with_torch);
}

Layer clean_python(const Trial& trial, const WheelContents& contents) {
  const Cell& cell = trial.cell;
  const Layer base = uses_torch(trial, contents) ? torch_layer(trial.torch, cell.python)
                                                 : python_layer(cell.python, cell.arch);
  return verify_layer(base, contents.requires_dist, trial.recipe.verify_requirements);
}

// Whether this machine's GPU can run the package's `gpu_test`. If it has one and cannot, `notes` says so.
bool can_test_on_gpu(Workshop& workshop, const Trial& trial, const WheelContents& contents, Strings& notes) {
  if (trial.gpu_test.empty() || trial.cell.flavour.cuda.is_cpu() || trial.cell.arch != host_arch())
    return false;
  const std::optional<Device> device = workshop.sandbox.device();
  if (!device) return false;
  if (device->driver.major < trial.cell.flavour.cuda.major) {
    notes.push_back("gpu_test was not run: this machine's driver is for CUDA " + device->driver.version());
    return false;
  }
  const bool runs = std::ranges::all_of(contents.binaries, [&](const Binary& binary) {
    return binary.device_code.empty() ||
           binary.device_code.runs_on(device->gpu.number, trial.cell.flavour.cuda);
  });
  if (!runs)
    notes.push_back("gpu_test was not run: the wheel has no code for this machine's GPU, " +
                    device->gpu.str());
  return runs;
}

Json load_request(const Trial& trial, const WheelContents& contents) {
  Json binaries = Json::array();
  for (const Binary& binary : contents.binaries) {
    // A library that another one needs is loaded through that one, which knows where it is.
    const bool is_needed = std::ranges::any_of(contents.binaries, [&](const Binary& other) {
      return std::ranges::count(other.needed, binary.file_name()) > 0;
    });
    if (binary.is_library && !is_needed)
      binaries.push_back({{"path", binary.path}, {"module", binary.module}});
  }
  return {{"torch", uses_torch(trial, contents)},
          {"preload", trial.recipe.preload},
          {"imports", trial.recipe.imports},
          {"driver_stub", ""},
          {"binaries", binaries}};
}

// A module that links the driver, or a preloaded library that may, is loaded against the toolkit's stub of
// it. Returns the stub's path in the sandbox, or nothing if there is no call for it.
std::string mount_driver_stub(Workshop& workshop, const Trial& trial, const WheelContents& contents,
                              std::vector<Mount>& mounts) {
  const bool may_need_it =
      std::ranges::count(outside_libraries(contents), "libcuda.so.1") > 0 || !trial.recipe.preload.empty();
  if (!may_need_it || trial.cell.flavour.cuda.is_cpu() || trial.cell.arch != host_arch()) return "";
  const Path toolkit = assemble(workshop, cuda_layer(trial.cell.flavour.cuda)).mounts.front().host;
  mounts.push_back({toolkit / toolkit_folder() / "lib/stubs", "/opt/cuda"});
  return "/opt/cuda/libcuda.so";
}

void run_in_sandbox(Workshop& workshop, const Trial& trial, const Path& wheel, const WheelContents& contents,
                    std::vector<Mount> mounts, Verdict& verdict) {
  const bool on_gpu = can_test_on_gpu(workshop, trial, contents, verdict.notes);
  std::vector<Strings> tests;  // each a name and a command
  if (!trial.test.empty()) tests.push_back({"test", trial.test});
  if (on_gpu) tests.push_back({"gpu_test", trial.gpu_test});
  Json load = load_request(trial, contents);
  if (!on_gpu) load["driver_stub"] = mount_driver_stub(workshop, trial, contents, mounts);
  give_to_steps(wheel.parent_path());
  mounts.push_back({wheel.parent_path(), "/source"});
  const Json result = run_step(workshop,
                               {.program = "verify.py",
                                .env = {{"PATH", "/work/venv/bin:/usr/bin:/bin"}},
                                .mounts = mounts,
                                .gpu = on_gpu},
                               {{"wheel", wheel.filename().string()}, {"load", load}, {"tests", tests}});
  if (result.contains("error")) {
    verdict.checks.push_back(
        {result.value("stage", "load"), Check::Result::failed, result.value("error", "")});
    return;
  }

  for (const std::string& name : result.value("unimported", Strings())) {
    verdict.notes.push_back(name + " needs a GPU driver, so it was not imported");
  }
  if (trial.cell.arch != host_arch()) verdict.notes.emplace_back("it was loaded under qemu");
  verdict.checks.push_back({"load", Check::Result::passed, "pip installs it, and its compiled modules load"});
  for (const Strings& test : tests)
    verdict.checks.push_back({test[0], Check::Result::passed, "it exits with 0"});
  verdict.evidence = on_gpu ? Evidence::gpu_tested : tests.empty() ? Evidence::imported : Evidence::tested;
}

}  // namespace

Layer verify_layer(const Layer& base, const Strings& declared, const Strings& of_recipe) {
  Strings requirements = other_than_torch(declared);
  std::ranges::copy(of_recipe, std::back_inserter(requirements));
  return requirements.empty() ? base : with_packages(base, requirements);
}

Verdict verify_wheel(Workshop& workshop, const Trial& trial, const Path& wheel,
                     const WheelContents& contents) {
  const Assembled python = assemble(workshop, clean_python(trial, contents));
  const GateRules rules{.flavour = trial.cell.flavour,
                        .cxx11abi = trial.torch.cxx11abi,
                        .python = trial.cell.python,
                        .arch = trial.cell.arch,
                        .gpus = trial.gpus,
                        .modules = trial.recipe.modules,
                        .site_packages = std::filesystem::canonical(python.mounts.front().host / "site"),
                        .glibc = trial.adopted ? std::nullopt : std::optional(kManylinuxGlibc),
                        .adopted = trial.adopted,
                        .scratch = workshop.scratch};
  Verdict verdict{.checks = run_gate(contents, rules)};
  if (first_failure(verdict.checks) == nullptr) {
    run_in_sandbox(workshop, trial, wheel, contents, python.mounts, verdict);
  }
  return verdict;
}

}  // namespace wheelyard
