#include "builder/attempt/repair.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "wheel/libraries.hpp"

namespace wheelyard {
namespace {

const Mount* find_mount(const Toolchain& toolchain, Place place) {
  const auto found = std::ranges::find(toolchain.mounts, place, &Mount::place);
  return found == toolchain.mounts.end() ? nullptr : &*found;
}

Environment portable_rpaths(const WheelContents& contents) {
  Environment changed;
  for (const Binary& binary : contents.binaries) {
    Strings kept = binary.rpaths;
    const auto is_outside = [](const std::string& folder) {
      return !folder.starts_with("$ORIGIN") && !folder.starts_with("${ORIGIN}");
    };
    if (std::erase_if(kept, is_outside) > 0) changed[binary.path] = join(kept, ":");
  }
  return changed;
}

}  // namespace

Path repair_wheel(StepContext& context, const Toolchain& toolchain, const Path& wheel,
                  const WheelContents& contents) {
  // A library that is not among the `system` packages is left to a dependency, and the gate looks for it
  // there.
  const Mount* system = find_mount(toolchain, Place::system);
  Strings keep_outside = never_bundled(contents);
  bool bundle = false;
  for (const std::string& soname : foreign_libraries(contents)) {
    const auto is_in = [&](const Mount* layer, const Path& folder) {
      return layer != nullptr && std::filesystem::exists(layer->host / folder / soname);
    };
    if (is_in(system, "lib") || is_in(find_mount(toolchain, Place::gcc), "lib")) {
      bundle = true;
    } else {
      keep_outside.push_back(soname);
    }
  }
  const Environment rpaths = portable_rpaths(contents);
  if (rpaths.empty() && !bundle) return wheel;

  Step step{.program = "repair.py", .mounts = toolchain.mounts, .wheel_folder = context.scratch / "repaired"};
  step.mounts.push_back({wheel.parent_path(), Place::source});
  const Json result = run_step(context, step,
                               {{"wheel", wheel.filename().string()},
                                {"rpaths", rpaths},
                                {"bundle", bundle},
                                {"keep_outside", keep_outside}});
  require_success(result);
  return result.at("wheel").get<std::string>();
}

}  // namespace wheelyard
