#include "core/matrix/recipe.hpp"

#include <functional>

#include "base/assets.hpp"
#include "base/yaml.hpp"

namespace wheelyard {
namespace {

constexpr const char* kDefault = "default";

VersionRange read_range(const Yaml& node) {
  const auto range = VersionRange::parse(node.text());
  if (!range) node.fail(node.shown() + " is not a version range", R"(write it as in ">=2.1,<2.9")");
  return *range;
}

void apply(const Yaml& keys, Recipe& recipe) {
  constexpr int kMost = 1'000'000;
  const auto read = [&](const char* key, auto& field, auto reader) {
    if (const Yaml* node = keys.find(key)) field = std::invoke(reader, *node);
  };
  const auto count = [](const Yaml& node) { return node.number(1, kMost); };
  const auto add_to = [&](const char* key, Environment& env) {
    const Yaml* node = keys.find(key);
    if (node == nullptr) return;
    for (const Yaml& entry : node->entries()) env[entry.key()] = entry.text();
  };
  read("torch", recipe.torch, read_range);
  read("unbuildable", recipe.unbuildable, &Yaml::text);
  read("needs_cuda", recipe.needs_cuda, &Yaml::boolean);
  read("links_torch", recipe.links_torch, &Yaml::boolean);

  read("join_files", recipe.join_files, &Yaml::boolean);
  read("force_gpus", recipe.force_gpus, &Yaml::boolean);
  read("device_code", recipe.device_code, &Yaml::boolean);
  read("optional_files", recipe.optional_files, &Yaml::texts);
  read("dependencies", recipe.dependencies, &Yaml::texts);
  add_to("env", recipe.env);
  add_to("cuda_env", recipe.cuda_env);
  read("requires", recipe.requirements, &Yaml::texts);
  read("system", recipe.system, &Yaml::texts);
  read("sources", recipe.sources, &Yaml::texts);
  read("memory_per_job_mb", recipe.memory_per_job_mb, count);
  read("cpu_minutes", recipe.cpu_minutes, count);
  read("modules", recipe.modules, &Yaml::texts);
  read("verify_requires", recipe.verify_requirements, &Yaml::texts);
  read("preload", recipe.preload, &Yaml::texts);
  read("imports", recipe.imports, &Yaml::texts);
  read("gpu_test", recipe.gpu_test, &Yaml::text);
}

}  // namespace

Recipes::Recipes(std::string_view text, const std::string& file) {
  const Yaml root = Yaml::parse(text, file);
  for (const Yaml& package : root.entries()) {
    const auto name = PackageName::parse(package.key());
    if (!name) package.fail(quote(package.key()) + " is not a package name", "write it as in flash-attn");
    for (const Yaml& keys : package.items()) {
      keys.allow_only(
          {"versions",    "torch",       "unbuildable",     "needs_cuda",  "links_torch", "join_files",
           "env",         "cuda_env",    "requires",        "system",      "sources",     "memory_per_job_mb",
           "cpu_minutes", "modules",     "verify_requires", "preload",     "imports",     "gpu_test",
           "force_gpus",  "device_code", "optional_files",  "dependencies"});
      Recipe trial;  // so that a mistake shows now, not when that version is asked for
      apply(keys, trial);
      const Yaml* versions = keys.find("versions");
      entries_[name->str()].push_back({versions != nullptr ? read_range(*versions) : VersionRange(),
                                       std::make_shared<const Yaml>(keys), sha256_hex(keys.canonical())});
    }
  }
}

const Recipes& Recipes::shipped() {
  static const Recipes recipes(assets().at("data/recipes.yaml"), "data/recipes.yaml");
  return recipes;
}

Recipe Recipes::find(const PackageName& package, const Version& version) const {
  Recipe recipe;
  const auto apply_entries = [&](const std::string& name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return false;
    bool applied = false;
    for (const Entry& entry : found->second) {
      if (!entry.versions.contains(version)) continue;
      apply(*entry.keys, recipe);
      recipe.shipped_digest = sha256_hex(recipe.shipped_digest + entry.digest);
      applied = true;
    }
    return applied;
  };
  if (!apply_entries(package.str())) apply_entries(kDefault);
  return recipe;
}

Recipe merge(Recipe recipe, const BuildSettings& settings) {
  append(recipe.requirements, settings.requirements);
  append(recipe.system, settings.system);
  recipe.links_torch = settings.links_torch.value_or(recipe.links_torch);
  recipe.join_files = settings.join_files.value_or(recipe.join_files);
  if (!settings.gpu_test.empty()) recipe.gpu_test = settings.gpu_test;
  recipe.force_gpus = settings.force_gpus.value_or(recipe.force_gpus);
  if (settings.device_code) recipe.device_code = settings.device_code;
  append(recipe.optional_files, settings.optional_files);
  append(recipe.dependencies, settings.dependencies);
  recipe.shortcuts_off = settings.shortcuts_off;
  recipe.source = settings.source;
  recipe.patches = settings.patches;
  recipe.literal_env = settings.env;
  recipe.gcc = settings.gcc;
  recipe.reuse_across_torch = settings.reuse_across_torch;
  recipe.test = settings.test;
  return recipe;
}

}  // namespace wheelyard
