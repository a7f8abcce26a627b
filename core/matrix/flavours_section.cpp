// `flavours` and `torch_index`: the operator's additions to the catalogue.
#include <algorithm>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "core/matrix/sections.hpp"

namespace wheelyard {
namespace {

using OwnWheels = std::map<Arch, std::map<Python, Path>>;

std::string index_for(const std::string& url, Cuda cuda) {
  return replace_all(url, "{cuda}", cuda.str());
}

// A zip file ends with each member's checksum, so its gigabytes need not be read for every plan.
std::string wheel_digest(const Path& file) {
  constexpr std::uintmax_t kTail = 1 << 20;
  const std::uintmax_t size = file_size(file);
  std::string tail(std::min(size, kTail), '\0');
  std::ifstream(file, std::ios::binary)
      .seekg(-std::ssize(tail), std::ios::end)
      .read(tail.data(), std::ssize(tail));
  return sha256_hex(std::to_string(size) + tail);
}

Flavour read_flavour(const Yaml& node) {
  const auto flavour = Flavour::parse(node.text());
  if (!flavour) node.fail(node.shown() + " is not a flavour", "write it as in 2.17.0+cu132 or 2.17.0+cpu");
  return *flavour;
}

// A CUDA release that the catalogue lacks is taken to be like the one before it, with the flavour's GPUs too.
void add_cuda_release(const Yaml& node, Cuda cuda, const std::vector<Gpu>& gpus, Catalogue& catalogue) {
  if (catalogue.find(cuda) != nullptr) return;
  CudaRelease release =
      *std::prev(std::ranges::lower_bound(catalogue.releases, cuda, {}, &CudaRelease::cuda));
  if (release.cuda.is_cpu()) {
    node.fail(fmt::format("CUDA {} is too old", cuda.version()),
              "the oldest is " + catalogue.releases.at(1).cuda.version());
  }
  release.cuda = cuda;
  for (const Gpu& gpu : gpus) {
    if (!release.targets(gpu)) release.gpus.push_back({gpu.number, gpu.suffix});
  }
  std::ranges::sort(release.gpus);
  catalogue.put(std::move(release));
}

OwnWheels read_wheels(const Yaml& list, const Flavour& flavour, const Path& folder) {
  OwnWheels wheels;
  for (const Yaml& item : some_items(list)) {
    const Path file = read_path(item, folder, std::filesystem::file_type::regular);
    const auto name = WheelName::parse(file.filename().string());
    const auto python = name ? Python::parse(name->abi) : std::nullopt;
    const Arch arch = name && name->platform.ends_with("aarch64") ? Arch::aarch64 : Arch::x86_64;
    if (!python || name->package.str() != "torch" || !name->platform.ends_with(to_string(arch))) {
      item.fail(item.shown() + " is not named like a torch wheel for Linux",
                fmt::format("keep its name as built, as in torch-{}-cp312-cp312-linux_x86_64.whl",
                            flavour.torch.str()));
    }
    if (name->version.without_local() != flavour.torch) {
      item.fail(
          fmt::format("{} is not torch {}", item.shown(), flavour.torch.str()),
          fmt::format("name the flavour {}+{}", name->version.without_local().str(), flavour.cuda.str()));
    }
    if (!wheels[arch].emplace(*python, file).second) {
      item.fail(fmt::format("{} is a second wheel for Python {} on {}", item.shown(), python->typed(),
                            to_string(arch)),
                "remove one");
    }
  }
  return wheels;
}

// The same flavour or else the newest shipped build, with the GPUs of the newest one of its CUDA major.
TorchBuild inherited_build(const Flavour& flavour, Arch arch, const Catalogue& catalogue) {
  if (const TorchBuild* same = catalogue.find(flavour, arch)) return *same;
  const TorchBuild* newest = nullptr;
  const TorchBuild* same_major = nullptr;
  for (const TorchBuild& build : Catalogue::shipped().builds) {
    if (build.arch != arch) continue;
    newest = &build;
    if (build.flavour.cuda.major == flavour.cuda.major) same_major = &build;
  }
  TorchBuild build = *newest;
  build.flavour = flavour;
  build.on_package_index = false;
  if (same_major != nullptr) build.gpus = same_major->gpus;
  const auto siblings = catalogue.builds_of(flavour.torch, arch);
  build.is_default = std::ranges::none_of(siblings, &TorchBuild::is_default);
  if (!siblings.empty()) build.min_gcc = siblings.front()->min_gcc;
  return build;
}

std::vector<Arch> arches_of(const Yaml& entry, const Flavour& flavour, const OwnWheels& wheels,
                            const Catalogue& catalogue) {
  if (const Yaml* list = entry.find("arch")) return read_arches(*list);
  const std::vector<Arch> all{Arch::x86_64, Arch::aarch64};
  std::vector<Arch> arches;
  std::ranges::copy_if(all, std::back_inserter(arches), [&](Arch arch) {
    return wheels.empty() ? catalogue.find(flavour, arch) != nullptr : wheels.contains(arch);
  });
  return arches.empty() ? all : arches;
}

void use_wheels(const Yaml& entry, std::map<Python, Path> wheels, TorchBuild& build) {
  const Yaml& list = *entry.find("wheels");
  if (wheels.empty()) list.fail("no wheel is for " + to_string(build.arch), "add one, or change `arch`");
  if (entry.find("python") == nullptr) {
    build.pythons.clear();
    for (const auto& [python, file] : wheels) build.pythons.push_back(python);
  }
  build.origin = {TorchOrigin::Kind::wheels};
  for (const Python& python : build.pythons) {
    if (!wheels.contains(python)) {
      list.fail(fmt::format("no wheel is for Python {} on {}", python.typed(), to_string(build.arch)),
                "add one, or change `python`");
    }
    build.origin.wheels[python] = {wheels[python], wheel_digest(wheels[python])};
  }
}

void add_build(TorchBuild build, Catalogue& catalogue) {
  for (TorchBuild& other : catalogue.builds) {
    if (build.is_default && other.arch == build.arch && other.flavour.torch == build.flavour.torch) {
      other.is_default = false;
    }
  }
  build.on_package_index |= build.is_default;
  catalogue.put(std::move(build));
}

void read_entry(const Yaml& entry, const Path& folder, std::set<std::pair<Flavour, Arch>>& seen,
                Catalogue& catalogue) {
  entry.allow_only({"flavour", "python", "arch", "cxx11abi", "default", "gpus", "index", "wheels"});
  const Yaml& name = entry.require("flavour", "add it, as in `flavour: 2.17.0+cu132`");
  const Flavour flavour = read_flavour(name);
  const Yaml* index = entry.find("index");
  const Yaml* files = entry.find("wheels");
  if (index != nullptr && files != nullptr) files->fail("`wheels` does not go with `index`", "remove one");
  OwnWheels wheels = files != nullptr ? read_wheels(*files, flavour, folder) : OwnWheels();
  const Yaml* gpu_list = entry.find("gpus");
  const auto gpus = gpu_list != nullptr ? read_gpus(*gpu_list, nullptr) : std::vector<Gpu>();
  add_cuda_release(name, flavour.cuda, gpus, catalogue);

  for (const Arch arch : arches_of(entry, flavour, wheels, catalogue)) {
    if (!seen.emplace(flavour, arch).second) {
      name.fail(fmt::format("{} on {} is listed twice", flavour.str(), to_string(arch)),
                "join the two entries");
    }
    TorchBuild build = inherited_build(flavour, arch, catalogue);
    if (const Yaml* list = entry.find("python")) build.pythons = read_pythons(*list, nullptr);
    if (const Yaml* value = entry.find("cxx11abi")) build.cxx11abi = value->boolean();
    if (const Yaml* value = entry.find("default")) build.is_default = value->boolean();
    if (!gpus.empty() && !flavour.cuda.is_cpu()) build.gpus = gpus;
    if (index != nullptr)
      build.origin = {TorchOrigin::Kind::index, index_for(read_url(*index), flavour.cuda)};
    if (files != nullptr) use_wheels(entry, wheels[arch], build);
    add_build(std::move(build), catalogue);
  }
}

}  // namespace

Catalogue read_catalogue(const Yaml& root, const Path& folder) {
  constexpr size_t kMostFlavours = 200;
  Catalogue catalogue = Catalogue::shipped();
  if (const Yaml* list = root.find("flavours")) {
    const std::vector<Yaml> entries = list->items();
    if (entries.size() > kMostFlavours) {
      list->fail(fmt::format("`flavours` is over the limit of {} entries", kMostFlavours),
                 "remove those not in use");
    }
    std::set<std::pair<Flavour, Arch>> seen;
    for (const Yaml& entry : entries) read_entry(entry, folder, seen, catalogue);
  }
  if (const Yaml* index = root.find("torch_index")) {
    const std::string url = read_url(*index);
    for (TorchBuild& build : catalogue.builds) {
      if (build.origin.kind == TorchOrigin::Kind::release)
        build.origin.index = index_for(url, build.flavour.cuda);
    }
  }
  return catalogue;
}

}  // namespace wheelyard
