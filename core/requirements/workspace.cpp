#include "core/requirements/workspace.hpp"

#include <glob.h>
#include <re2/re2.h>

#include "core/requirements/spec_forms.hpp"
#include "core/requirements/toml.hpp"

namespace wheelyard {
namespace {

Strings matching(const Path& folder, const std::string& pattern) {
  static const RE2 special(R"([*?\[\\])", RE2::Latin1);
  std::string literal = folder;
  RE2::GlobalReplace(&literal, special, R"(\\\0)");
  glob_t found{};
  Strings paths;
  if (glob((Path(literal) / pattern).c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

std::map<PackageName, Path> workspace_members(const Path& project, RequirementListing& listing,
                                              const std::string& where) {
  const auto read = [&](const Path& folder) {
    const Path file = folder / "pyproject.toml";
    std::error_code ignored;
    return std::filesystem::is_regular_file(file, ignored) ? Toml::parse(listing.read(file, where), file)
                                                           : Toml{};
  };
  Path root = absolute_path(project);
  Toml top = read(root);
  while (!top["tool"]["uv"]["workspace"] && root.has_relative_path()) {
    root = root.parent_path();
    top = read(root);
  }
  Strings folders = {root};
  for (const Toml& pattern : top["tool"]["uv"]["workspace"]["members"].items())
    append(folders, matching(root, pattern.text));
  std::map<PackageName, Path> members;
  for (const std::string& folder : folders) {
    if (const auto name = PackageName::parse(read(folder)["project"]["name"].text))
      members.emplace(*name, folder);
  }
  return members;
}

}  // namespace wheelyard
