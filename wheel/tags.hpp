// Which tags a wheel's binaries earn.
#pragma once

#include "core/torch/tags.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

// The N of the oldest manylinux_2_N among its tags, under either spelling.
std::optional<int> promised_glibc(const WheelName& name);

// The N of the oldest manylinux_2_N that has a symbol version, such as GLIBCXX_3.4.29. Empty if none has.
std::optional<int> glibc_needed_for(std::string_view symbol_version, Arch arch);

// The CPU that all its libraries are for or else, where they differ, the one that its name gives.
std::optional<Arch> cpu_of(const WheelContents& contents);

// The lowest manylinux tag from 2_28 on that its binaries allow, or linux_ARCH. Without binaries, its own.
std::string platform_tag(const WheelContents& contents);

// A wheel that serves another Python's cell in the same channel.
struct Rival {
  WheelName name;
  Python python;
  bool is_current = true;  // a stale one may be displaced
};

// Whether installers would take `name` for this Python, and each current rival for its own.
bool is_chosen_rightly(const WheelName& name, Python python, Arch arch, const std::vector<Rival>& rivals);

// The name of a wheel that was built for this Python and CPU, with tags that promise no more than is known.
// `name` has its build tag and its platform tag already.
WheelName truthful_name(WheelName name, const WheelContents& contents, Python python, Arch arch,
                        const std::vector<Rival>& rivals);

}  // namespace wheelyard
