#include "core/matrix/matrix.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "core/matrix/sections.hpp"

namespace wheelyard {
namespace {

const Strings& package_keys() {
  static const Strings keys{"name",
                            "versions",
                            "source",
                            "axes",
                            "gpus",
                            "exclude",
                            "env",
                            "requires",
                            "system",
                            "patches",
                            "toolchain",
                            "links_torch",
                            "join_files",
                            "reuse_across_torch",
                            "test",
                            "gpu_test",
                            "force_gpus",
                            "device_code",
                            "optional_files",
                            "dependencies",
                            "shortcuts"};
  return keys;
}

void refuse_stray_axis(const Yaml& entry) {
  for (const char* axis : {"torch", "cuda", "python", "cxx11abi", "arch"}) {
    if (entry.key() == axis) entry.fail(fmt::format("`{}` is an axis", axis), "put it under `axes`");
  }
}

void check_top_keys(const Yaml& root) {
  const Strings keys{"axes", "gpus", "on_demand", "packages", "flavours", "torch_index"};
  for (const Yaml& entry : root.entries()) {
    if (entry.key().starts_with("x-")) continue;  // a place for anchors
    refuse_stray_axis(entry);
    if (std::ranges::count(keys, entry.key()) == 0 && std::ranges::count(package_keys(), entry.key()) > 0) {
      entry.fail(fmt::format("`{}` belongs to a package", entry.key()),
                 "indent it under an item of `packages`");
    }
    entry.require_key_in(keys);
  }
}

void read_versions(const Yaml& list, Package& package) {
  std::set<Version> versions;
  for (const Yaml& item : list.items()) {
    if (lower(item.text()) == "latest") {
      package.latest = true;
      continue;
    }
    const auto version = Version::parse(item.text());
    if (!version) {
      item.fail(item.shown() + " is not a version",
                nearest_spelling(item.text(), {"latest"})
                    ? "did you mean latest?"
                    : "write exact ones, as in [1.7.0, 2.0.post1], or latest");
    }
    if (!version->local().empty()) {
      item.fail(
          item.shown() + " has a local part",
          fmt::format("write {}: the variant goes in the wheel's build tag", version->without_local().str()));
    }
    versions.insert(*version);
  }
  package.versions.assign(versions.begin(), versions.end());
}

// Reads the items of `packages`, each against the rest of the matrix and the items before it.
class PackageReader {
 public:
  PackageReader(const Matrix& matrix, std::vector<Gpu> gpus, Path folder)
      : matrix_(matrix), gpus_(std::move(gpus)), folder_(std::move(folder)) {
    std::set<Python> pythons;
    for (const TorchBuild& build : matrix.catalogue.builds) {
      samples_.push_back({{}, {}, build.flavour, build.pythons.front(), build.arch});
      for (const Python& python : build.pythons) {
        if (pythons.insert(python).second) samples_.push_back({{}, {}, build.flavour, python, build.arch});
      }
    }
  }

  Package read(const Yaml& item) {
    if (item.is_scalar()) item.fail(item.shown() + " has no key", "write a package as `- name: NAME`");
    std::ranges::for_each(item.entries(), refuse_stray_axis);
    item.allow_only(package_keys());
    const Yaml& name = item.require("name", "start each package with `- name: NAME`");
    const auto parsed = PackageName::parse(name.text());
    if (!parsed) {
      name.fail(name.shown() + " is not a package's name",
                "write it as in flash-attn, and its version under `versions`");
    }

    Package package{.name = *parsed, .axes = matrix_.axes, .gpus = gpus_, .where = name.where()};
    const Catalogue& catalogue = matrix_.catalogue;
    if (const Yaml* list = item.find("versions")) read_versions(*list, package);
    if (const Yaml* axes = item.find("axes")) package.axes = read_axes(*axes, matrix_.axes, catalogue);
    if (const Yaml* list = item.find("gpus")) package.gpus = read_gpus(*list, &catalogue);
    if (const Yaml* list = item.find("exclude")) package.exclude = read_exclude(*list);
    package.settings = read_settings(item, folder_, catalogue);
    check_versions(name, package);
    return package;
  }

 private:
  Strings read_exclude(const Yaml& list) {
    constexpr size_t kMostGlobs = 1000;
    Strings globs;
    for (const Yaml& item : list.items()) {
      if (checked_globs_.insert(item.text()).second) check_glob(item);
      if (checked_globs_.size() > kMostGlobs) {
        item.fail(fmt::format("the file is over the limit of {} globs", kMostGlobs), "use wider ones");
      }
      if (std::ranges::count(globs, item.text()) == 0) globs.push_back(item.text());
    }
    return globs;
  }

  // A part that fits nothing in the catalogue is a typing mistake, which would silently exclude nothing.
  void check_glob(const Yaml& item) const {
    const std::string form = R"(a glob is FLAVOUR/PYTHON/ARCH, as in "2.11.*/cp312" or "*/*/aarch64")";
    try {
      excluded_by(item.text());
    } catch (const InputError&) {
      item.fail(item.shown() + " is not a glob over FLAVOUR/PYTHON/ARCH", form);
    }
    if (trim(item.text()).empty()) item.fail("an empty glob would exclude everything", form);
    std::string skipped;
    for (const std::string_view part : split(item.text(), '/')) {
      try {
        if (!part.empty()) excluded_by(skipped + std::string(part)).require_matches(samples_);
      } catch (const InputError& error) {
        item.fail(fmt::format("{} in {} matches no torch build", quote(part), item.shown()), error.hint());
      }
      skipped += "*/";
    }
  }

  void check_versions(const Yaml& name, const Package& package) {
    const std::string& label = package.name.str();
    if (package.settings.source.kind != Source::Kind::index &&
        (package.latest || package.versions.size() != 1)) {
      name.fail(label + " has a `source`, so it needs exactly one version",
                "give the version that the source builds, as in `versions: [1.2]`");
    }
    const bool planned = package.latest || !package.versions.empty();
    if (planned && (package.axes.torch.empty() || package.axes.python.empty())) {
      name.fail(fmt::format("{} has versions, but there is no `{}` axis", label,
                            package.axes.torch.empty() ? "torch" : "python"),
                "add it, as in `axes: {torch: [2.11], python: [3.12]}`");
    }
    const auto claim = [&](const std::optional<Version>& version, const std::string& role,
                           const std::string& what) {
      const auto [first, fresh] = claims_.emplace(std::tuple(package.name, version, role), package.where);
      if (!fresh)
        name.fail(fmt::format("{} is already listed at {}", what, first->second), "join the two entries");
    };
    for (const Version& version : package.versions) claim(version, "", label + " " + version.str());
    if (package.latest) claim(std::nullopt, "latest", label + " latest");
    if (!planned) claim(std::nullopt, "any", label);
  }

  const Matrix& matrix_;
  std::vector<Gpu> gpus_;
  Path folder_;
  std::vector<Cell> samples_;  // each flavour, Python and CPU is in one of them
  std::set<std::string> checked_globs_;
  std::map<std::tuple<PackageName, std::optional<Version>, std::string>, std::string> claims_;
};

}  // namespace

Selection excluded_by(const std::string& glob) {
  return Selection({"*/*/" + glob});
}

Matrix parse_matrix(std::string_view text, const Path& file) {
  const Yaml root = Yaml::parse(text, file.string());
  const Path folder = std::filesystem::absolute(file).lexically_normal().parent_path();
  check_top_keys(root);

  Matrix matrix;
  matrix.catalogue = read_catalogue(root, folder);
  if (const Yaml* value = root.find("on_demand")) matrix.on_demand = value->boolean();
  if (const Yaml* axes = root.find("axes")) matrix.axes = read_axes(*axes, {}, matrix.catalogue);
  const Yaml* gpus = root.find("gpus");
  PackageReader reader(matrix, gpus != nullptr ? read_gpus(*gpus, &matrix.catalogue) : std::vector<Gpu>(),
                       folder);
  const Yaml& packages =
      root.require("packages", "add it, as in `packages: [{name: causal-conv1d, versions: [1.7.0]}]`");
  for (const Yaml& item : packages.items()) matrix.packages.push_back(reader.read(item));
  return matrix;
}

Matrix load_matrix(const Path& file) {
  std::string text;
  read_blocks(file, [&](std::string_view block) {
    if (std::ssize(text.append(block)) > Yaml::kLargest) {
      throw InputError(file.string() + " is over the limit of 1 MiB", "check that it is the right file");
    }
  });
  return parse_matrix(text, file);
}

}  // namespace wheelyard
