// What a wheel's tags promise, and which tags its binaries earn.
#pragma once

#include "wheel/contents.hpp"

namespace wheelyard {

// Whether an installer in this Python, or on this CPU with glibc, would take the wheel.
bool tags_allow(const WheelName& name, Python python);
bool tags_allow(const WheelName& name, Arch arch);

// The N of the oldest manylinux_2_N among its tags, under either spelling.
std::optional<int> promised_glibc(const WheelName& name);

// The N of the oldest manylinux_2_N that has a symbol version, such as GLIBCXX_3.4.29. Empty if none has.
std::optional<int> glibc_needed_for(std::string_view symbol_version, Arch arch);

// The CPU that all its libraries are for or else, where they differ, the one that its name gives.
std::optional<Arch> cpu_of(const WheelContents& contents);

// The lowest manylinux tag from 2_28 on that its binaries allow, or linux_ARCH. Without binaries, its own.
std::string platform_tag(const WheelContents& contents);

}  // namespace wheelyard
