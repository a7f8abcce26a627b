#include "core/requirements/requirements_file.hpp"

#include <algorithm>

#include "base/yaml.hpp"
#include "core/requirements/listing.hpp"
#include "core/requirements/pip_reader.hpp"
#include "core/requirements/pyproject.hpp"

namespace wheelyard {
namespace {

void read_conda_environment(const Path& file, RequirementListing& listing) {
  const Yaml root = Yaml::parse(listing.read(file, file.string() + ":1"), file);
  PipReader reader(listing);
  for (const Yaml& item : root.require("dependencies", "name a conda environment file").items()) {
    if (item.is_scalar()) {
      listing.skip(item.where(), item.text(), "it is a conda package");
    } else if (const Yaml* pip = item.find("pip")) {
      for (const Yaml& line : pip->items()) reader.read_line(line.where(), line.text(), file.parent_path());
    }
  }
}

}  // namespace

std::vector<ListedRequirement> read_requirements(const Path& file, const std::vector<Python>& pythons,
                                                 const std::vector<Arch>& arches) {
  // Some lines of these would pass for names of packages.
  static const Strings unread = {"setup.py", "setup.cfg",   "Pipfile",  "Pipfile.lock",
                                 "uv.lock",  "poetry.lock", "pdm.lock", "pylock.toml"};
  if (std::ranges::count(unread, file.filename().string()) > 0) {
    fail_at(file.string() + ":1", "this kind of file is not read",
            "name a requirements file, a pyproject.toml or a conda environment file");
  }
  RequirementListing listing(pythons, arches);
  const std::string extension = lower(file.extension().string());
  if (extension == ".toml") {
    read_pyproject(file, listing);
  } else if (extension == ".yml" || extension == ".yaml") {
    read_conda_environment(file, listing);
  } else {
    PipReader(listing).read_file(file);
  }
  return listing.finish();
}

}  // namespace wheelyard
