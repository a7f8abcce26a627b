#include "wheel/libraries.hpp"

#include <algorithm>

#include "wheel/binary/sonames.hpp"

namespace wheelyard {
namespace {

constexpr const char* kOpenMp = "libgomp.so.1";

}  // namespace

bool is_from_nvidia(const Binary& binary) {
  return library_owner(binary.file_name()) == LibraryOwner::cuda;
}

std::optional<int> cuda_major_of(std::string_view soname) {
  for (const std::string_view prefix : {"libcudart.so.", "libcublas.so.", "libcublasLt.so.", "libcupti.so.",
                                        "libnvJitLink.so.", "libnvjpeg.so.", "libnvrtc.so."}) {
    if (!soname.starts_with(prefix)) continue;
    const auto major = parse_count(split(soname.substr(prefix.size()), '.').front());
    if (major && *major < 100) return static_cast<int>(*major);
  }
  return std::nullopt;
}

Strings outside_libraries(const WheelContents& contents) {
  std::set<std::string> names;
  for (const Binary& binary : contents.binaries) names.insert(binary.needed.begin(), binary.needed.end());
  for (const Binary& binary : contents.binaries) {
    names.erase(binary.file_name());
    // A renamed copy of a CUDA library may keep its soname, but the loader looks for the file's name.
    if (!is_from_nvidia(binary)) names.erase(binary.soname);
  }
  return {names.begin(), names.end()};
}

Strings foreign_libraries(const WheelContents& contents) {
  Strings names = outside_libraries(contents);
  std::erase_if(names, [](const std::string& name) { return library_owner(name) != LibraryOwner::other; });
  if (contents.links_torch()) std::erase(names, kOpenMp);
  return names;
}

Strings cuda_libraries(const WheelContents& contents) {
  Strings names = outside_libraries(contents);
  std::erase_if(names, [](const std::string& name) { return library_owner(name) != LibraryOwner::cuda; });
  return names;
}

Strings never_bundled(const WheelContents& contents) {
  Strings all;
  for (const auto& [owner, globs] : library_owners()) {
    if (owner != LibraryOwner::system) all.insert(all.end(), globs.begin(), globs.end());
  }
  if (contents.links_torch()) all.emplace_back(kOpenMp);
  return all;
}

}  // namespace wheelyard
