#pragma once

#include <optional>

#include "base/text.hpp"

namespace wheelyard {

// Changes that may cure a failed build, and that leave what the wheel needs at run time as it is. Users know
// them as repairs.
struct Workarounds {
  std::optional<int> jobs;              // at most this many
  std::optional<int> cxx_standard;      // at least this one: 17 or 20
  std::optional<int> setuptools_below;  // a major version
  std::optional<int> killed_at_mb;  // a pod with this much memory for each job was killed, so give it more

  // Those that steps/repairs/ proposes and applies, each as KIND:WHAT. The builder reads only `requires:`.
  Strings repairs;

  // As they are stored and shown: "jobs=1", "c++20", "setuptools<82", "memory-per-job>3072",
  // "include:cstdint". Unknown ones are passed over, and of two of a kind the later one counts.
  static Workarounds from_ids(const Strings& ids);
  Strings ids() const;
  bool operator==(const Workarounds&) const = default;
};

}  // namespace wheelyard
