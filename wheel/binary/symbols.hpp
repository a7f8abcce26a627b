// What the name of a dynamic symbol  tells.
#pragma once

#include <optional>
#include <string_view>

namespace wheelyard {

enum class SymbolOwner { other, python, torch, cuda, driver };

SymbolOwner symbol_owner(std::string_view name);

// The library that defines a symbol of the driver's.
std::string_view driver_library(std::string_view name);

// The C++ ABI of a mangled name, if it mentions std::string: true for the C++11 one.
std::optional<bool> symbol_cxx11abi(std::string_view name);

}  // namespace wheelyard
