// Reads the URL that a setup.py guesses for its own wheel.
#pragma once

#include <functional>

#include "core/matrix/cell.hpp"

namespace wheelyard {

// A guessed file name, such as flash_attn-2.8.3+cu12torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl.
// The tokens are as written, in lower case, and empty where the name has none.
struct Guess {
  std::string file;
  PackageName package;
  Version version;
  std::string accelerator;  // cu12, cu122, cpu, rocm6.2, hip62, npu80
  std::string torch;        // 2.6, 2.12.0+cu130, or an NGC release such as 25.08
  std::optional<bool> cxx11abi;
  std::optional<Gpu> gpu;  // from an smNN token
  std::string python_tag;
  std::string abi_tag;
  std::string platform;
};

// `path` is as sent. Only its last part is read: owner, repository and tag are often wrong.
std::optional<Guess> read_guess(std::string_view path);

// What a client knows of the environment that it installs into. Each fact wins over the guess's token.
struct Facts {
  std::string flavour;  // as sent, since one that no yard builds for is refused by name
  std::optional<Python> python;
  std::string arch;
  std::optional<bool> cxx11abi;
};

// `parameter` gives a query parameter's value. Throws InputError for one that cannot be read.
Facts read_facts(const std::function<std::optional<std::string>(std::string_view)>& parameter);

}  // namespace wheelyard
