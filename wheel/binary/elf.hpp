// ELF files, through libelf. Only the tables that are asked for are read, so a file's size does not matter.
#pragma once

#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "wheel/binary/fatbin.hpp"

namespace wheelyard {

// The message says what is wrong with the file, and does not name it.
class BadElf : public Error {
 public:
  using Error::Error;
};

struct ElfLinks {
  bool is_library = false;  // not a program or an object file
  std::string soname;
  Strings needed;
  Strings rpaths;  // RPATH and RUNPATH, folder by folder
};

enum class SymbolUse { defined, needed, optional };

// Everything here throws BadElf.
class ElfFile {
 public:
  explicit ElfFile(const Path& file);
  ~ElfFile();

  bool is_gpu_code() const;
  std::optional<Arch> arch() const;
  ElfLinks links() const;
  // The symbol versions that it needs, such as GLIBC_2.28, each with its library.
  void each_needed_version(
      const std::function<void(std::string_view library, std::string_view version)>& take) const;
  // The dynamic symbols that other files can see or must supply.
  void each_symbol(const std::function<void(std::string_view name, SymbolUse use)>& take) const;
  DeviceCode device_code() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelyard
