// The keys of a package that say how it is built and tested.
#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/url.hpp"
#include "core/matrix/sections.hpp"
#include "core/pep/requirement.hpp"

namespace wheelyard {

Environment read_env(const Yaml& section) {
  static const RE2 name("[A-Za-z_][A-Za-z0-9_]*");
  Environment env;
  for (const Yaml& entry : section.entries()) {
    if (!RE2::FullMatch(entry.key(), name)) {
      entry.fail(quote(without_credentials(entry.key())) + " is not a variable's name",
                 "use letters, digits and _, as in {MY_FLAG: \"1\"}");
    }
    env[entry.key()] = entry.text();
  }
  return env;
}

std::string read_requirement(const Yaml& node, const std::string& text) {
  const auto requirement = Requirement::parse(text);
  const auto range = requirement ? VersionRange::parse(requirement->specifier) : std::nullopt;
  if (!range || requirement->url || requirement->marker) {
    node.fail(node.shown() + " is not a package's name with a version range",
              R"(write it as in psutil or "setuptools>=70,<82"; URLs, paths and options are not taken)");
  }
  return requirement->package.str() + requirement->extras + range->str();
}

std::string read_system_package(const Yaml& node) {
  static const RE2 package(R"(\w[\w.+-]*(?:[ =<>!~][\w.*+=<>!~,| ]*)?)");
  if (!RE2::FullMatch(node.text(), package)) {
    node.fail(node.shown() + " is not a conda-forge package",
              R"(write it as in libaio or "cmake>=3.28"; channels, URLs and options are not taken)");
  }
  return lower(node.text());
}

namespace {

std::vector<Patch> read_patches(const Yaml& list, const Path& folder) {
  constexpr std::int64_t kLargest = 10'000'000;
  std::vector<Patch> patches;
  std::int64_t size = 0;
  for (const Yaml& item : list.items()) {
    const Path file = read_path(item, folder, std::filesystem::file_type::regular);
    try {
      patches.push_back({item.text(), read_file(file, kLargest)});
    } catch (const InputError& error) {
      item.fail(error.what(), error.hint());
    }
    if ((size += std::ssize(patches.back().text)) > kLargest) {
      item.fail("these patches are over the limit of " + format_size(kLargest),
                "build from a changed `source`");
    }
  }
  return patches;
}

void read_toolchain(const Yaml& section, const Catalogue& catalogue, BuildSettings& settings) {
  constexpr int kOldestGcc = 8;
  constexpr int kNewestGcc = 99;
  section.allow_only({"cuda", "gcc"});
  if (const Yaml* cuda = section.find("cuda")) {
    settings.toolkit = read_cuda(*cuda, catalogue);
    if (settings.toolkit->is_cpu())
      cuda->fail("`cpu` is not a toolkit", "put it under `axes`, as `cuda: cpu`");
  }
  const Yaml* gcc = section.find("gcc");
  if (gcc == nullptr) return;
  settings.gcc = gcc->number(kOldestGcc, kNewestGcc);
  if (!settings.toolkit) return;
  if (const int most = catalogue.find(*settings.toolkit)->max_gcc; *settings.gcc > most) {
    gcc->fail(fmt::format("CUDA {} does not accept gcc {}", settings.toolkit->version(), *settings.gcc),
              fmt::format("use gcc {} or older", most));
  }
}

// `false`, or a switch for each of some shortcuts.
Strings read_shortcuts_off(const Yaml& section) {
  const Strings all(kShortcuts.begin(), kShortcuts.end());
  if (section.is_scalar() && std::ranges::count(all, section.text()) > 0) {
    section.fail("`shortcuts` has a name without true or false",
                 fmt::format("write `shortcuts: {{{}: false}}` to turn it off", section.text()));
  }
  if (section.is_scalar()) return section.boolean() ? Strings() : all;
  section.allow_only(all);
  Strings off;
  for (const Yaml& entry : section.entries()) {
    if (!entry.boolean()) off.push_back(entry.key());
  }
  return off;
}

}  // namespace

std::optional<std::string> read_upstream(const Yaml& node) {
  if (!contains(node.text(), "/")) return node.boolean() ? std::optional<std::string>("") : std::nullopt;
  const std::string url = read_url(node);
  if (!url.starts_with("http"))
    node.fail(node.shown() + " is no http or https address", "write true, or a mirror's URL");
  return url.ends_with('/') ? url.substr(0, url.size() - 1) : url;
}

BuildSettings read_settings(const Yaml& package, const Path& folder, const Catalogue& catalogue) {
  BuildSettings settings;
  for (const Yaml& entry : package.entries()) {
    const std::string& key = entry.key();
    if (key == "source") settings.source = read_source(entry, folder);
    if (key == "env") settings.env = read_env(entry);
    if (key == "patches") settings.patches = read_patches(entry, folder);
    if (key == "toolchain") read_toolchain(entry, catalogue, settings);
    if (key == "links_torch") settings.links_torch = entry.boolean();
    if (key == "join_files") settings.join_files = entry.boolean();
    if (key == "reuse_across_torch") settings.reuse_across_torch = entry.boolean();
    if (key == "test") settings.test = trim(entry.text());
    if (key == "gpu_test") settings.gpu_test = trim(entry.text());
    if (key == "device_code") settings.device_code = entry.boolean();
    if (key == "force_gpus") settings.force_gpus = entry.boolean();
    if (key == "optional_files") settings.optional_files = entry.texts();
    if (key == "shortcuts") settings.shortcuts_off = read_shortcuts_off(entry);
    if (key == "dependencies") {
      for (const Yaml& item : entry.items())
        settings.dependencies.push_back(read_requirement(item, item.text()));
    }
    if (key == "requires") {
      for (const Yaml& item : entry.items())
        settings.requirements.push_back(read_requirement(item, item.text()));
    }
    if (key == "system") {
      for (const Yaml& item : entry.items()) settings.system.push_back(read_system_package(item));
    }
  }
  settings.entry = std::make_shared<const Yaml>(package);
  merge({}, settings);  // so that a mistake in a key of recipes shows now
  return settings;
}

}  // namespace wheelyard
