// The shared libraries that a wheel needs.
#pragma once

#include "wheel/contents.hpp"

namespace wheelyard {

// Whether it is a copy of one of CUDA's libraries, under whatever name.
bool is_from_nvidia(const Binary& binary);
// The CUDA major that a soname belongs to, for the libraries whose number follows it.
std::optional<int> cuda_major_of(std::string_view soname);

// The libraries that the wheel needs and does not hold, sorted.
Strings outside_libraries(const WheelContents& contents);
// Those of them that nobody supplies, so that they must be bundled or come with a dependency. The
// OpenMP runtime is not among them if the wheel links torch, whose copy it has to share.
Strings foreign_libraries(const WheelContents& contents);
// Those of them that are CUDA's.
Strings cuda_libraries(const WheelContents& contents);

// Globs over the sonames that must never be bundled into this wheel, as auditwheel's --exclude takes them.
Strings never_bundled(const WheelContents& contents);

}  // namespace wheelyard
