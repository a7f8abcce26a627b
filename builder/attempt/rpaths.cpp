#include "builder/attempt/rpaths.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "builder/host/places.hpp"
#include "wheel/archive/layout.hpp"

namespace wheelyard {
namespace {

Strings folders_for(const Binary& binary, const WheelContents& contents,
                    const std::map<std::string, std::string>& borrowed) {
  static const RE2 in_site(path_of(Place::python) + R"(/(?:site|lib/python[^/]+/site-packages)/(.+))");
  const auto installed = site_path(binary.path);
  Strings folders;
  const auto add = [&](const Path& under_site) {
    if (!installed) return;
    const Path way =
        ("/" / under_site).lexically_normal().lexically_relative(("/" / Path(*installed)).parent_path());
    const std::string folder = way == "." ? "$ORIGIN" : "$ORIGIN/" + way.string();
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  };

  bool looked_in_build = false;
  for (const std::string& folder : binary.rpaths) {
    std::string under_site;
    if (folder.starts_with("$ORIGIN") || folder.starts_with("${ORIGIN}")) {
      folders.push_back(folder);
    } else if (RE2::FullMatch(folder, in_site, &under_site)) {
      add(under_site);
    } else {
      looked_in_build = true;
    }
  }
  for (const std::string& soname : binary.needed) {
    const auto own = std::ranges::find(contents.binaries, soname, &Binary::file_name);
    const auto place = own != contents.binaries.end() ? site_path(own->path) : std::nullopt;
    if (place && looked_in_build) add(Path(*place).parent_path());
    if (const auto found = borrowed.find(soname); found != borrowed.end()) add(found->second);
  }
  return folders;
}

}  // namespace

Environment portable_rpaths(const WheelContents& contents,
                            const std::map<std::string, std::string>& borrowed) {
  Environment changed;
  for (const Binary& binary : contents.binaries) {
    const Strings folders = folders_for(binary, contents, borrowed);
    if (folders != binary.rpaths) changed[binary.path] = join(folders, ":");
  }
  return changed;
}

}  // namespace wheelyard
