#pragma once

#include "base/files.hpp"
#include "base/text.hpp"
#include "wheel/binary/fatbin.hpp"

namespace wheelyard {

// An ELF file for a CPU.
struct Binary {
  std::string path;  // within the wheel
  std::optional<Arch> arch;
  bool is_library = true;  // not a program or an object file
  std::string module;      // its dotted name, if Python can import it
  std::string soname;
  Strings needed;
  Strings rpaths;
  std::vector<Gpu> gpus;
  DeviceCode device_code;
  Strings versions;    // the symbol versions that it needs of the system, such as GLIBC_2.28
  Strings imports;     // the symbols of torch, CUDA and the driver that it cannot do without
  Strings exports;     // those that it defines
  std::string damage;  // why it cannot be read, in which case the rest may be missing

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  bool links_torch() const;
};

// How much memory the names in one wheel's binaries may still take.
class NameBudget {
 public:
  // Returns a copy. Throws BrokenWheel once the budget is spent.
  std::string keep(std::string_view name);

 private:
  std::int64_t spent_ = 0;
};

// Describes the member `path` of a wheel from its unpacked copy. Empty for code that is for a GPU alone.
std::optional<Binary> read_binary(const std::string& path, const Path& copy, NameBudget& budget);

// The first part of a file's name, up to any dot, if Python could import something by that name.
std::optional<std::string> importable_name(std::string_view file_name);

}  // namespace wheelyard
