// Runs one of the programs of steps in a sandbox: step.json in, result.json out.
#pragma once

#include "base/json.hpp"
#include "builder/cache/leases.hpp"
#include "builder/sandbox/sandbox.hpp"

namespace wheelyard {

// What every step of an attempt needs.
struct StepContext {
  Sandbox& sandbox;
  Reporter& reporter;
  Path cache;    // DATA/cache
  Path scratch;  // a folder that is removed after the attempt
  Limits limits;
  std::shared_ptr<CacheLeases> leases = std::make_shared<CacheLeases>();
};

struct Step {
  std::string program;  // "compile.py"

  std::vector<Mount> mounts;
  Network network = Network::none;
  bool gpu = false;
  bool mounts_are_shared = false;    // others write to them too, so they do not count towards its disk limit
  std::optional<Path> work_folder;   // its own, and kept for the caller
  std::optional<Path> wheel_folder;  // where to put the wheel that it makes
};

// Returns result.json, whose "wheel" is then that file's path. Where the program reports a failure of its
// work, the result has "error" and "output". Throws if it was stopped or did not end by itself.
Json run_step(StepContext& context, const Step& step, Json request);

// A package's code may have written a result's texts, so these shorten them and take out control characters.
std::string one_line(std::string text);
Strings lines_of(const Json& result, const char* key);

// As steps take them.
Json describe_gpus(const std::vector<Gpu>& gpus);

// For a step that fetches: throws Fault if the network failed it, and Error for any other failure.
void require_fetched(const Json& result);
// Throws Error if the step failed.
void require_success(const Json& result);

}  // namespace wheelyard
