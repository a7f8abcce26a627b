// Requirements as PEP 508 defines them.
#pragma once

#include <optional>
#include <string>

#include "core/pep/names.hpp"

namespace wheelyard {

// As in `torch[gpu] (>=2.1) ; python_version < "3.13"`, or `name @ URL`.
struct Requirement {
  PackageName package;
  std::string extras;     // with its brackets, and without spaces
  std::string specifier;  // without spaces or parentheses; it need not be a valid range
  std::optional<std::string> url;
  std::optional<std::string> marker;

  static std::optional<Requirement> parse(std::string_view text);
  bool names_torch() const { return package.str() == "torch"; }
  // Whether it holds only for one of its package's own extras.
  bool is_for_extra() const;
};

}  // namespace wheelyard
