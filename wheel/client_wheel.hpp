// The Python client as a wheel, made from the copy of client/ that is compiled into the program.
#pragma once

#include <string>

namespace wheelyard {

struct ClientWheel {
  std::string filename;
  std::string requires_python;
  std::string bytes;  // the same in every run
};

const ClientWheel& client_wheel();

}  // namespace wheelyard
