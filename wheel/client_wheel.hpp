// The Python client as a wheel, made from the copy of client/ that is compiled into the program.
#pragma once

#include <string>

#include "wheel/declaration.hpp"

namespace wheelyard {

struct ClientWheel {
  std::string filename;
  std::string requires_python;
  std::string bytes;  // the same in every run
};

const ClientWheel& client_wheel();

// A zipped source release whose build backend has the client fetch the wheel for the build's torch.
std::string stand_in_sdist(const Declaration& declaration);

}  // namespace wheelyard
