// One attempt from start to end: fetch, compile, repair, verify.
#pragma once

#include <functional>

#include "builder/attempt/request.hpp"
#include "builder/sandbox/sandbox.hpp"

namespace wheelyard {

// Where attempts run.
struct BuildSite {
  Sandbox& sandbox;
  Path cache;  // of toolchains, sources and objects
  Path work;   // for each attempt's scratch folder
  Limits limits;
};

// What work outside an attempt may ask of its caller. Any may be left out.
struct SideHooks {
  std::function<bool()> should_stop;
  std::function<void(const WheelFile&, const Path& to)> copy_wheel;
  std::function<void(std::string_view lines)> log;
};

// Makes a verified wheel for the cell, or tells why it cannot. It records nothing: its caller publishes.
// A stop and a fault of the infrastructure both give `interrupted`.
BuildResult build(const BuildRequest& request, const BuildSite& site, AttemptHost& host);

// Puts into the cache all that `build` is known to need. Throws Error or Stopped if it does not finish.
void fetch_all(BuildRequest request, const BuildSite& site, const SideHooks& hooks);

}  // namespace wheelyard
