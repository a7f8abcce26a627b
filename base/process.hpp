// Runs a program on this machine, outside any sandbox. Never use it for a package's code.
#pragma once

#include <chrono>
#include <functional>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace wheelyard {

struct Process {
  Strings command;  // its first word is looked up on PATH
  Environment env;  // added to this program's
  std::chrono::seconds time_limit{600};
  std::function<bool()> should_stop;
  std::function<void(std::string_view)> on_output;  // takes the output as it comes
  std::function<void(int pid)> on_start;
  std::vector<int> descriptors;  // become its 3, 4 and so on, and must be above all of those
};

struct ProcessExit {
  int status = 0;      // 127: no such program; 128 + N: ended by signal N
  std::string output;  // standard output and error together, up to 1 MiB
};

// If a callback throws, the program is killed with its children.
ProcessExit run_process(const Process& process);

}  // namespace wheelyard
