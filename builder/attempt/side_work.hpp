// For steps that run outside an attempt, and so have no log and publish nothing.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/file_lock.hpp"
#include "builder/attempt/journal.hpp"
#include "builder/attempt/pipeline.hpp"
#include "builder/sandbox/choice.hpp"
#include "builder/step/step.hpp"

namespace wheelyard {

// A sandbox and a scratch folder of one's own, beside whichever process schedules the yard.
class SideSite {
 public:
  // Toolchains are kept under `data`/cache. Throws Error, with the remedy, if that or the sandbox cannot be
  // used.
  SideSite(const Path& data, const SandboxChoice& sandbox, const std::function<bool()>& should_stop);

  BuildSite site(const Limits& limits) const { return {*sandbox_, cache_, scratch_, limits}; }
  BuildSite site() const;  // with all of this machine's memory

 private:
  Path cache_;
  std::optional<FileLock> seat_;
  Path scratch_;
  std::unique_ptr<Sandbox> sandbox_;
};

class SideHost : public AttemptHost {
 public:
  explicit SideHost(SideHooks hooks) : hooks_(std::move(hooks)) {}
  void log(std::string_view lines) override;
  void progress(const AttemptReport& /*report*/) override {}
  bool should_stop() override { return hooks_.should_stop && hooks_.should_stop(); }
  void copy_wheel(const WheelFile& wheel, const Path& to) override;
  std::int64_t next_build_number() override;
  const std::string& log_end() const { return log_end_; }

 private:
  SideHooks hooks_;
  std::string log_end_;
};

// All that one piece of such work needs.
struct SideWork {
  SideWork(const BuildSite& site, SideHooks hooks);
  ~SideWork();

  SideHost host;
  Journal journal{host};
  TempDir scratch;
  StepContext context;
};

}  // namespace wheelyard
