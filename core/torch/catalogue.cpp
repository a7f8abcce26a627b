#include "core/torch/catalogue.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/assets.hpp"
#include "base/text.hpp"

namespace wheelyard {
namespace {

// One line of a table, by column name. The tables are compiled in, so a fault in them is a bug.
using Row = std::map<std::string_view, std::string_view>;

std::vector<Row> read_table(std::string_view asset) {
  std::vector<std::string_view> columns;
  std::vector<Row> rows;
  for (const std::string_view line : split(assets().at(asset), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const auto fields = split(line, '\t');
    if (columns.empty()) {
      columns = fields;
      continue;
    }
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < columns.size(); ++i) row[columns[i]] = fields.at(i);
  }
  return rows;
}

template <typename Value>
std::vector<Value> values(std::string_view field) {
  std::vector<Value> out;
  if (field == "-") return out;
  for (const std::string_view word : split(field, ',')) out.push_back(Value::parse(word).value());
  std::ranges::sort(out);
  return out;
}

int number(std::string_view field) {
  return static_cast<int>(parse_count(field).value());
}

Catalogue read_shipped() {
  Catalogue catalogue;
  for (const Row& row : read_table("data/torch.tsv")) {
    for (const Version& release : values<Version>(row.at("releases"))) {
      catalogue.put(TorchBuild{.flavour = {release, Cuda::parse(row.at("cuda")).value()},
                               .arch = parse_arch(row.at("arch")).value(),
                               .pythons = values<Python>(row.at("pythons")),
                               .cxx11abi = row.at("cxx11abi") == "yes",
                               .is_default = row.at("default") == "yes",
                               .min_gcc = number(row.at("min_gcc")),
                               .gpus = values<Gpu>(row.at("gpus")),
                               .on_package_index = row.at("default") == "yes"});
    }
  }
  for (const Row& row : read_table("data/cuda.tsv")) {
    catalogue.put(CudaRelease{.cuda = Cuda::parse(row.at("cuda")).value(),
                              .gcc = number(row.at("gcc")),
                              .max_gcc = number(row.at("max_gcc")),
                              .has_toolkit = row.at("toolkit") == "yes",
                              .gpus = values<Gpu>(row.at("gpus"))});
  }
  return catalogue;
}

auto key_of(const TorchBuild& build) {
  return std::tie(build.flavour, build.arch);
}

}  // namespace

bool CudaRelease::targets(Gpu gpu) const {
  gpu.ptx = false;
  return std::ranges::find(gpus, gpu) != gpus.end();
}

const std::vector<GpuModel>& gpu_models() {
  static const std::vector<GpuModel> models = [] {
    std::vector<GpuModel> read;
    for (const Row& row : read_table("data/gpus.tsv"))
      read.push_back({std::string(row.at("name")), Gpu::parse(row.at("capability")).value(),
                      std::string(row.at("pattern"))});
    return read;
  }();
  return models;
}

const Catalogue& Catalogue::shipped() {
  static const Catalogue catalogue = read_shipped();
  return catalogue;
}

const TorchBuild* Catalogue::find(const Flavour& flavour, Arch arch) const {
  const auto key = std::tie(flavour, std::as_const(arch));
  const auto at = std::ranges::lower_bound(builds, key, {}, key_of);
  return at != builds.end() && key_of(*at) == key ? &*at : nullptr;
}

const CudaRelease* Catalogue::find(Cuda cuda) const {
  const auto at = std::ranges::find(releases, cuda, &CudaRelease::cuda);
  return at == releases.end() ? nullptr : &*at;
}

std::vector<const TorchBuild*> Catalogue::builds_of(const Version& torch, Arch arch) const {
  std::vector<const TorchBuild*> found;
  for (const TorchBuild& build : builds) {
    if (build.arch == arch && build.flavour.torch == torch) found.push_back(&build);
  }
  return found;
}

std::optional<Version> Catalogue::newest_patch(const Version& minor) const {
  std::optional<Version> newest;
  for (const TorchBuild& build : builds) {
    const Version& torch = build.flavour.torch;
    if (!std::equal(torch.release().begin(), torch.release().begin() + 2, minor.release().begin(),
                    minor.release().end())) {
      continue;
    }
    if (!newest || newest->is_prerelease() || !torch.is_prerelease()) newest = torch;
  }
  return newest;
}

void Catalogue::put(TorchBuild build) {
  const auto at = std::ranges::lower_bound(builds, key_of(build), {}, key_of);
  if (at != builds.end() && key_of(*at) == key_of(build)) {
    *at = std::move(build);
  } else {
    builds.insert(at, std::move(build));
  }
}

void Catalogue::put(CudaRelease release) {
  std::erase_if(releases, [&](const CudaRelease& other) { return other.cuda == release.cuda; });
  const auto at = std::ranges::lower_bound(releases, release.cuda, {}, &CudaRelease::cuda);
  releases.insert(at, std::move(release));
}

}  // namespace wheelyard
