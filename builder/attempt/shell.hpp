// A shell in the sandbox of a cell's compile stage.
#pragma once

#include <string>

#include "builder/attempt/pipeline.hpp"

namespace wheelyard {

struct ShellResult {
  int status = 0;
  std::string patch;  // the edits to the source, after the patches that it has; empty if there are none
};

// Runs bash, or `command` if there is one, on this program's standard input and output. Throws Error or
// Stopped.
ShellResult run_shell(BuildRequest request, const std::string& command, const BuildSite& site,
                      const SideHooks& hooks);

}  // namespace wheelyard
