#include "builder/toolchain/layer.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/sha256.hpp"

namespace wheelyard {
namespace {

// Raise this when steps lays a layer out differently, so that old ones are not used.
constexpr int kLayout = 2;
constexpr int kBaselineLayout = 2;  // the same, for steps/baseline.py alone

std::string conda_platform(Arch arch) {
  return arch == Arch::x86_64 ? "linux-64" : "linux-aarch64";
}

// The newest symbol versions that manylinux_2_28 allows.
Json manylinux_ceilings() {
  return {{"GLIBCXX", "3.4.24"}, {"CXXABI", "1.3.11"}, {"GCC", "7.0.0"}};
}

// An operator's own wheel may be built again under the same name.
Strings file_identities(const TorchOrigin& origin) {
  Strings identities;
  for (const auto& [python, wheel] : origin.wheels) {
    const Path& file = wheel.file;
    std::error_code absent;
    identities.push_back(
        fmt::format("{} {} {}", file.filename().string(), std::filesystem::file_size(file, absent),
                    std::filesystem::last_write_time(file, absent).time_since_epoch().count()));
  }
  return identities;
}

// conda-forge's torch may call itself a post-release.
std::string same_torch(const Flavour& flavour) {
  return "torch==" + flavour.torch.str() + (flavour.is_conda() ? ".*" : "");
}

// That of the layer, or of one under it. torchvision and its like must come from where that torch did.
const TorchBuild* torch_of(const Layer& layer) {
  if (layer.torch) return &*layer.torch;
  return layer.base ? torch_of(*layer.base) : nullptr;
}

// For steps/torch_builds.py. Null unless the torch comes from an index.
Json describe_flavour(const TorchBuild* torch) {
  using Kind = TorchOrigin::Kind;
  if (torch == nullptr || (torch->origin.kind != Kind::release && torch->origin.kind != Kind::index))
    return {};
  return {{"cuda", torch->flavour.cuda.str()},
          {"index", torch->origin.index.value_or("")},
          {"is_release", torch->origin.kind == Kind::release},
          {"is_default", torch->is_default}};
}

}  // namespace

Json Layer::to_json() const {
  return {
      {"mount", path_of(place)},
      {"platform", conda_platform(arch)},
      {"conda", conda},
      {"optional_conda", optional_conda},
      {"is_python", is_python},
      {"emulated_arch", is_python && arch != host_arch() ? to_string(arch) : ""},
      {"triplet", triplet},
      {"baseline", triplet.empty() ? Json() : manylinux_ceilings()},
      {"wheels", wheels},
      {"flavour", describe_flavour(torch_of(*this))},
      {"own_wheels", torch ? file_identities(torch->origin) : Strings()},
      {"describe_torch", torch.has_value()},
      {"image", image ? Json::parse(image->str()) : Json()},
      {"toolkit_wheels", toolkit_wheels},
      {"toolkit_debs", toolkit_debs},
      {"warm", warm},
      {"precompile", precompile},
  };
}

std::string Layer::folder_name() const {
  Json identity = to_json();
  if (origin_key) identity["origin"] = *origin_key;
  identity.erase("flavour");  // its title or its base has that, and a mirror has the same torch
  identity.erase("precompile");
  if (image) identity["image"]["reference"] = image->digest();
  // Layers from before these keys keep their names.
  for (const char* key : {"image", "toolkit_wheels", "toolkit_debs"}) {
    if (identity.at(key).empty()) identity.erase(key);
  }
  identity["base"] = base ? base->folder_name() : "";
  identity["layout"] = kLayout;
  for (const LocalWheel& wheel : local_wheels) identity["local_wheels"][wheel.package.str()] = wheel.sha256;
  if (!triplet.empty()) identity["baseline_layout"] = kBaselineLayout;
  return title + "-" + sha256_hex(dump(identity)).substr(0, 12);
}

std::string gcc_triplet(Arch target) {
  return to_string(target) + "-conda-linux-gnu";
}

Layer tools_layer() {
  return {.title = "tools",
          .place = Place::tools,
          .conda = {"python=3.12", "uv>=0.9", "ccache>=4.10", "ninja", "make", "cmake", "pkg-config",
                    "patchelf", "auditwheel", "wheel"}};
}

Layer compiler_layer(int gcc, Arch target) {
  // An old sysroot bounds the glibc versions that a wheel needs, and keeps clear of CUDA's clashes with new
  // ones.
  return {.title = fmt::format("gcc-{}-{}", gcc, to_string(target)),
          .place = Place::gcc,
          .conda = {fmt::format("gxx_impl_{}={}", conda_platform(target), gcc),
                    fmt::format("sysroot_{}=2.28", conda_platform(target))},
          .triplet = gcc_triplet(target)};
}

Layer cuda_layer(const CudaRelease& release) {
  const Cuda cuda = release.cuda;
  if (release.source == ToolkitSource::debian) {
    Layer layer{.title = "cuda-11.8",
                .place = Place::cuda,
                .toolkit_debs = {"nvidia-cuda-toolkit", "nvidia-cuda-dev"}};
    for (const char* part : {"cuda-runtime", "cuda-cccl", "cuda-nvrtc", "nvtx"})
      layer.toolkit_wheels.push_back(fmt::format("nvidia-{}-cu11==11.8.*", part));
    for (const char* part : {"cublas", "cusparse", "cusolver", "curand", "cufft"})
      layer.toolkit_wheels.push_back(fmt::format("nvidia-{}-cu11", part));
    return layer;
  }
  if (release.source == ToolkitSource::index) {
    // Only the stub of the driver is not on the package index, and that of any release will do.
    return {.title = "cuda-" + cuda.version(),
            .place = Place::cuda,
            .conda = {"cuda-version>=13", "cuda-driver-dev"},
            .toolkit_wheels = {
                fmt::format("cuda-toolkit[nvcc,nvvm,crt,cudart,cccl,cuobjdump,cublas,cusparse,cusolver,"
                            "curand,cufft,nvrtc,nvjitlink,nvtx,cupti,nvml,profiler,culibos]=={}.*",
                            cuda.version())}};
  }
  return {
      .title = "cuda-" + cuda.version(),
      .place = Place::cuda,
      .conda = {"cuda-version=" + cuda.version(), "cuda-nvcc-impl", "cuda-cudart-dev", "cuda-cudart-static",
                "cuda-cccl", "cuda-driver-dev", "libcublas-dev", "libcusparse-dev", "libcusolver-dev"},
      .optional_conda = {"libcurand-dev", "libcufft-dev", "cuda-nvrtc-dev", "cuda-nvtx-dev", "cuda-cupti-dev",
                         "cuda-nvml-dev", "cuda-profiler-api", "cuda-cuobjdump"}};
}

Layer editor_layer() {
  return {.title = "editor", .place = Place::editor, .conda = {"nano"}};
}

Layer qemu_layer(Arch target) {
  return {.title = "qemu", .place = Place::qemu, .conda = {"qemu-execve-" + to_string(target)}};
}

Layer system_layer(const Strings& packages, Arch arch) {
  return {.title = "system", .place = Place::system, .arch = arch, .conda = packages};
}

Layer python_layer(Python python, Arch arch) {
  Strings conda = {(python.free_threaded ? "python-freethreading=" : "python=") + python.version(), "pip"};
  // Under emulation there is no system to supply it.
  if (arch != host_arch()) conda.emplace_back("libstdcxx");
  return {.title = fmt::format("{}-{}", python.str(), to_string(arch)),
          .place = Place::python,
          .arch = arch,
          .conda = conda,
          .is_python = true,
          .warm = {"pip._internal.commands.install"}};
}

Layer torch_layer(const TorchBuild& torch, Python python) {
  const Flavour& flavour = torch.flavour;
  Layer layer = python_layer(python, torch.arch);
  if (torch.origin.image) {
    layer.conda.clear();
    layer.image = torch.origin.image;
  } else if (flavour.is_conda()) {
    const std::string build = flavour.cuda.is_cpu() ? "cpu" : replace_all(flavour.cuda.str(), "cu", "cuda");
    append(layer.conda, {fmt::format("pytorch={}={}_*", flavour.torch.str(), build), "numpy"});
  } else {
    // torch 2.0 cannot even be imported cleanly beside numpy 2.
    static const Version takes_any_numpy = *Version::parse("2.1");
    layer =
        with_packages(layer, {same_torch(flavour), flavour.torch < takes_any_numpy ? "numpy<2" : "numpy"});
  }
  layer.title = fmt::format("torch-{}-{}", torch.flavour.str(), layer.title);
  layer.torch = torch;
  if (torch.origin.kind == TorchOrigin::Kind::index) layer.origin_key = torch.origin.key(python);
  layer.warm = {"torch"};
  return layer;
}

Layer with_packages(const Layer& base, Strings requirements, Strings precompile) {
  if (base.torch) requirements.push_back(same_torch(base.torch->flavour));
  std::ranges::sort(requirements);
  requirements.erase(std::unique(requirements.begin(), requirements.end()), requirements.end());
  return {.title = base.title,
          .place = base.place,
          .base = std::make_shared<Layer>(base),
          .arch = base.arch,
          .image = base.image,
          .wheels = requirements,
          .precompile = std::move(precompile)};
}

}  // namespace wheelyard
