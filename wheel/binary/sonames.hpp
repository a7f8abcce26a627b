// Who supplies a shared library.
#pragma once

#include <vector>

#include "base/text.hpp"

namespace wheelyard {

enum class LibraryOwner {
  system,  // manylinux promises it
  python,
  torch,
  cuda,
  driver,
  other,
};

LibraryOwner library_owner(std::string_view soname);
// The globs over each owner's sonames.
const std::vector<std::pair<LibraryOwner, Strings>>& library_owners();

}  // namespace wheelyard
