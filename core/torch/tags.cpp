#include "core/torch/tags.hpp"

#include <algorithm>
#include <string>
#include <tuple>

#include "base/text.hpp"

namespace wheelyard {
namespace {

// The lower is taken: whether it is for any platform, the kind of tag, and how far back its Python is.
using Rank = std::tuple<bool, int, int>;

// In the order of packaging.tags.sys_tags, which pip and uv follow.
std::optional<Rank> rank_of(std::string_view interpreter, std::string_view abi, bool is_any, Python python) {
  const bool is_own = interpreter == python.interpreter_tag();
  if (abi == "abi3" || abi == "abi3t") {
    const auto oldest = number_after("cp3", interpreter);
    if (!oldest || *oldest > python.minor || python.free_threaded != (abi == "abi3t")) return std::nullopt;
    return Rank{is_any, is_own ? 1 : 3, python.minor - *oldest};
  }
  if (is_own && abi == python.str()) return Rank{is_any, 0, 0};
  if (abi != "none") return std::nullopt;
  if (is_own) return Rank{is_any, 2, 0};
  if (interpreter == "py3") return Rank{is_any, 4, 1};
  const auto oldest = number_after("py3", interpreter);
  if (!oldest || *oldest > python.minor) return std::nullopt;
  return Rank{is_any, 4, 2 * (python.minor - *oldest)};
}

std::optional<Rank> best_rank(const WheelName& name, Python python) {
  std::optional<Rank> best;
  for (const std::string_view interpreter : split(name.python, '.')) {
    for (const std::string_view abi : split(name.abi, '.')) {
      const auto rank = rank_of(interpreter, abi, name.platform == "any", python);
      if (rank && (!best || *rank < *best)) best = rank;
    }
  }
  return best;
}

}  // namespace

std::optional<int> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  const auto number = parse_count(text.substr(0, text.find_first_of("._")));
  if (!number || *number > 999) return std::nullopt;
  return static_cast<int>(*number);
}

bool tags_allow(const WheelName& name, Python python) {
  return best_rank(name, python).has_value();
}

bool tags_allow(const WheelName& name, Arch arch) {
  return std::ranges::any_of(split(name.platform, '.'), [&](std::string_view tag) {
    const bool for_glibc = tag.starts_with("linux_") || tag.starts_with("manylinux");
    return tag == "any" || (for_glibc && tag.ends_with('_' + to_string(arch)));
  });
}

bool may_displace(const WheelName& rival, const WheelName& wheel, Python python, Arch arch) {
  const auto theirs = best_rank(rival, python);
  const auto ours = best_rank(wheel, python);
  if (rival == wheel || rival.version != wheel.version || !theirs || !tags_allow(rival, arch)) return false;
  if (theirs != ours) return !ours || *theirs < *ours;
  // The order of platforms depends on the machine's glibc, and on the installer.
  return rival.platform != wheel.platform || rival.build_number() >= wheel.build_number();
}

}  // namespace wheelyard
