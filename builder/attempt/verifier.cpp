#include "builder/attempt/verifier.hpp"

#include "builder/host/step_user.hpp"

namespace wheelyard {

Verdict verify_foreign_wheel(const Path& wheel, const WheelContents& contents, const VerifyRequest& request,
                             std::vector<OwnPackage> own_packages, const BuildSite& site,
                             const SideHooks& hooks) try {
  SideWork work(site, hooks);
  const Path copy =
      work.scratch / "wheel" / contents.name.str();  // pip refuses some spellings that downloads really have
  make_step_folder(copy.parent_path());
  std::filesystem::copy_file(wheel, copy);
  const BuildRequest needs{.inputs = request.inputs, .own_packages = std::move(own_packages)};
  Dependencies dependencies(needs, work.context, work.host);
  return verify_wheel(work.context, dependencies, request, copy, contents);
} catch (const Stopped&) {
  throw Error("the verification was stopped");
} catch (const NeedsWheel& need) {
  throw Error("the wheel needs " + need.cell.str(), "build or import that one first");
}

}  // namespace wheelyard
