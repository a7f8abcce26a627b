#include "wheel/tags.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace wheelyard {
namespace {

constexpr int kOldestGlibc = 28;

// The newest symbol versions that manylinux_2_N has, by N, as auditwheel's policy gives them.
using Ceilings = std::vector<std::pair<int, std::string_view>>;

const Ceilings* ceilings(std::string_view family, Arch arch) {
  static const std::map<std::string_view, Ceilings> x86_64{
      {"GLIBCXX",
       {{5, "3.4.8"},
        {12, "3.4.13"},
        {17, "3.4.19"},
        {24, "3.4.22"},
        {27, "3.4.24"},
        {31, "3.4.28"},
        {34, "3.4.29"},
        {35, "3.4.30"},
        {39, "3.4.33"}}},
      {"CXXABI",
       {{5, "1.3.1"},
        {12, "1.3.3"},
        {17, "1.3.7"},
        {24, "1.3.10"},
        {27, "1.3.11"},
        {31, "1.3.12"},
        {34, "1.3.13"},
        {39, "1.3.15"}}},
      {"GCC", {{5, "4.2"}, {12, "4.3"}, {17, "4.8"}, {27, "7"}, {35, "12"}, {39, "14"}}},
  };
  static const std::map<std::string_view, Ceilings> aarch64{
      {"GLIBCXX",
       {{17, "3.4.19"},
        {24, "3.4.22"},
        {26, "3.4.24"},
        {31, "3.4.28"},
        {34, "3.4.29"},
        {35, "3.4.30"},
        {39, "3.4.33"}}},
      {"CXXABI",
       {{17, "1.3.7"}, {24, "1.3.10"}, {26, "1.3.11"}, {31, "1.3.12"}, {34, "1.3.13"}, {39, "1.3.15"}}},
      {"GCC", {{17, "4.7"}, {26, "7"}, {34, "11"}, {39, "14"}}},
  };
  const auto& table = arch == Arch::x86_64 ? x86_64 : aarch64;
  const auto found = table.find(family);
  return found == table.end() ? nullptr : &found->second;
}

std::optional<int> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  const auto number = parse_count(text.substr(0, text.find_first_of("._")));
  if (!number || *number > 999) return std::nullopt;
  return static_cast<int>(*number);
}

bool pair_allows(std::string_view interpreter, std::string_view abi, Python python) {
  if (abi == "abi3" || abi == "abi3t") {
    const auto oldest = number_after("cp3", interpreter);
    return oldest && *oldest <= python.minor && python.free_threaded == (abi == "abi3t");
  }
  if (interpreter == python.interpreter_tag()) return abi == "none" || abi == python.str();
  const auto oldest = interpreter == "py3" ? 0 : number_after("py3", interpreter);
  return abi == "none" && oldest && *oldest <= python.minor;
}

}  // namespace

bool tags_allow(const WheelName& name, Python python) {
  for (const std::string_view interpreter : split(name.python, '.')) {
    for (const std::string_view abi : split(name.abi, '.')) {
      if (pair_allows(interpreter, abi, python)) return true;
    }
  }
  return false;
}

bool tags_allow(const WheelName& name, Arch arch) {
  return std::ranges::any_of(split(name.platform, '.'), [&](std::string_view tag) {
    const bool for_glibc = tag.starts_with("linux_") || tag.starts_with("manylinux");
    return tag == "any" || (for_glibc && tag.ends_with('_' + to_string(arch)));
  });
}

std::optional<int> promised_glibc(const WheelName& name) {
  std::optional<int> oldest;
  for (const std::string_view tag : split(name.platform, '.')) {
    auto minor = number_after("manylinux_2_", tag);
    if (tag.starts_with("manylinux1_")) minor = 5;
    if (tag.starts_with("manylinux2010_")) minor = 12;
    if (tag.starts_with("manylinux2014_")) minor = 17;
    if (minor) oldest = std::min(*minor, oldest.value_or(*minor));
  }
  return oldest;
}

std::optional<int> glibc_needed_for(std::string_view symbol_version, Arch arch) {
  if (symbol_version == "GLIBC_ABI_DT_RELR") return 36;
  if (symbol_version == "CXXABI_TM_1") return 17;
  if (symbol_version == "CXXABI_FLOAT128") return 24;
  if (symbol_version.starts_with("GLIBC_")) return number_after("GLIBC_2.", symbol_version);
  const size_t separator = symbol_version.find('_');
  const Ceilings* steps = ceilings(symbol_version.substr(0, separator), arch);
  if (steps == nullptr) return 0;
  const auto version = Version::parse(symbol_version.substr(separator + 1));
  for (const auto& [glibc, newest] : *steps) {
    if (version && *version <= *Version::parse(newest)) return glibc;
  }
  return std::nullopt;
}

std::optional<Arch> cpu_of(const WheelContents& contents) {
  const bool has_libraries = std::ranges::any_of(contents.binaries, &Binary::is_library);
  std::set<Arch> found;
  for (const Binary& binary : contents.binaries) {
    if (binary.arch && binary.is_library == has_libraries) found.insert(*binary.arch);
  }
  if (found.size() > 1) std::erase_if(found, [&](Arch arch) { return !tags_allow(contents.name, arch); });
  if (found.size() != 1) return std::nullopt;
  return *found.begin();
}

std::string platform_tag(const WheelContents& contents) {
  const auto arch = cpu_of(contents);
  if (!arch) return contents.name.platform;
  int glibc = kOldestGlibc;
  for (const Binary& binary : contents.binaries) {
    if (binary.arch != arch) continue;
    if (!binary.damage.empty()) return "linux_" + to_string(*arch);
    for (const std::string& version : binary.versions) {
      const auto needed = glibc_needed_for(version, *arch);
      if (!needed) return "linux_" + to_string(*arch);
      glibc = std::max(glibc, *needed);
    }
  }
  return fmt::format("manylinux_2_{}_{}", glibc, to_string(*arch));
}

}  // namespace wheelyard
