// Joins this program's standard input and output to a step, through a socket. The step never gets the
// terminal itself, and every sandbox can do it.
#pragma once

#include <thread>

#include "base/files.hpp"

namespace wheelyard {

struct TerminalSize {
  int rows = 0;  // 0: standard input is no terminal
  int columns = 0;
};
TerminalSize terminal_size();

class TerminalRelay {
 public:
  // Listens at that path. While a step is connected, a terminal is in raw mode. Throws Fault.
  explicit TerminalRelay(const Path& socket_file);
  ~TerminalRelay();
  TerminalRelay(const TerminalRelay&) = delete;
  TerminalRelay& operator=(const TerminalRelay&) = delete;

 private:
  int listener_;
  std::thread thread_;
};

}  // namespace wheelyard
