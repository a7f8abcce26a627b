// What a matrix says of a package, whether or not it lists that package.
#include <algorithm>

#include <re2/re2.h>

#include "base/url.hpp"
#include "core/matrix/matrix.hpp"

namespace wheelyard {
namespace {

// The owner, for people, and a hash, since one owner may have many. The commit is not in it.
std::string label_of(const Source& source, const Path& folder) {
  static const RE2 others("[^a-z0-9]+");
  constexpr size_t kLongestOwner = 24;
  Path address = repository_name(source);
  if (address.is_absolute() && !folder.empty()) address = address.lexically_relative(folder);
  std::string owner = lower(address.parent_path().filename().string());
  RE2::GlobalReplace(&owner, others, "");
  if (owner.find_first_not_of("0123456789") == std::string::npos) owner.clear();
  const std::string hash = sha256_hex(join({address, source.ref, source.subdir}, "\n")).substr(0, 6);
  return (owner.empty() ? "f" : owner.substr(0, kLongestOwner) + ".f") + hash;
}

}  // namespace

std::string Package::title() const {
  return name.str().empty() ? without_credentials(PackageSpec{.source = settings.source}.str()) : name.str();
}

Recipe Matrix::recipe_for(const PackageName& package, const Version& version) const {
  Recipe recipe = Recipes::shipped().find(package, version);
  for (const Recipes& own : recipes) own.apply_own(package, version, recipe);
  return recipe;
}

bool Matrix::has_index_recipe(const PackageName& package) const {
  static const Version newest = Version::parse("9999").value();
  const auto has_it = [&](const Recipes& file) { return std::ranges::count(file.packages(), package) > 0; };
  return (has_it(Recipes::shipped()) || std::ranges::any_of(recipes, has_it)) &&
         recipe_for(package, newest).unbuildable.empty();
}

std::set<PackageName> Matrix::index_recipes() const {
  std::set<PackageName> names;
  const auto add = [&](const Recipes& file) {
    for (const PackageName& name : file.packages()) {
      if (has_index_recipe(name)) names.insert(name);
    }
  };
  add(Recipes::shipped());
  std::ranges::for_each(recipes, add);
  return names;
}

Package Matrix::entry_of(const PackageSpec& spec, const Path& folder) const {
  Package package = defaults;
  package.name = spec.name.value_or(PackageName());
  package.settings.source = spec.source;
  if (package.has_source()) {
    package.asks_backend = true;
    package.label = label_of(spec.source, folder);
  } else if (const auto exact = spec.range.exact()) {
    package.versions = {*exact};
  } else {
    package.latest = true;
    package.range = spec.range;
  }
  return package;
}

bool is_known_on_index(const PackageName& package) {
  return Matrix().has_index_recipe(package);
}

Path matrix_folder(const Path& file) {
  return std::filesystem::absolute(file).lexically_normal().parent_path();
}

}  // namespace wheelyard
