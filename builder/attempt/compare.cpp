#include "builder/attempt/compare.hpp"

#include <filesystem>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "builder/attempt/toolchain.hpp"
#include "builder/host/step_user.hpp"
#include "builder/toolchain/assemble.hpp"

namespace wheelyard {
namespace {

// Keeps the end of the log, for a failure.
class PlainBuildHost : public AttemptHost {
 public:
  explicit PlainBuildHost(std::function<bool()> stop) : stop_(std::move(stop)) {}

  void log(std::string_view lines) override {
    constexpr size_t kKept = 8192;
    log_end_ += lines;
    if (log_end_.size() > kKept) log_end_.erase(0, log_end_.find('\n', log_end_.size() - kKept));
  }
  void progress(const AttemptReport& /*report*/) override {}
  bool should_stop() override { return stop_(); }
  void copy_wheel(const WheelFile& wheel, const Path& /*to*/) override {
    throw Error("a plain build has no use for " + wheel.name.str());
  }
  std::int64_t next_build_number() override { return now(); }

  const std::string& log_end() const { return log_end_; }

 private:
  std::function<bool()> stop_;
  std::string log_end_;
};

Comparison compare_wheels(StepContext& context, const BuildInputs& inputs, const Path& own,
                          const Path& plain) {
  const Path both = context.scratch / "wheels";
  for (const auto& [name, wheel] : {std::pair("yard", own), std::pair("plain", plain)}) {
    make_step_folder(both / name);
    std::filesystem::copy_file(wheel, both / name / wheel.filename());
  }
  give_to_steps(both);
  Step step{.program = "compare_wheels.py",
            .mounts = assemble(context, compiler_layer(gcc_for(inputs), inputs.cell.arch)).mounts};
  if (inputs.has_cuda())
    step.mounts.push_back(assemble(context, cuda_layer(inputs.toolkit->cuda)).mounts.front());
  step.mounts.push_back({both, Place::source});
  const Json result = run_step(context, step, {{"triplet", gcc_triplet(inputs.cell.arch)}});
  require_success(result);
  return {lines_of(result, "differences"), result.value("files", 0), result.value("kernels", 0),
          result.value("symbols", 0)};
}

}  // namespace

Comparison compare_with_plain_build(BuildRequest request, const Path& wheel, const BuildSite& site,
                                    const std::function<bool()>& should_stop) {
  request.use_cache = false;
  request.current.reset();
  PlainBuildHost host(should_stop);
  TerminalReporter reporter(should_stop);
  const BuildResult plain = build(request, site, host);
  if (should_stop()) throw Stopped();
  if (plain.report.outcome == Outcome::failed) {
    reporter.output(host.log_end());
    return {{"the plain build fails: " + plain.report.reason}};
  }
  if (!plain.wheel || !plain.wheel->built)
    throw Error("the plain build could not be made: " + plain.report.reason);

  const TempDir scratch(site.work);
  StepContext context{site.sandbox, reporter, site.cache, scratch.path(), site.limits};
  return compare_wheels(context, request.inputs, wheel, plain.wheel->built->path);
}

}  // namespace wheelyard
