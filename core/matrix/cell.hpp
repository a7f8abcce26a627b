#pragma once

#include "base/text.hpp"
#include "core/pep/names.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

// NAME/VERSION/FLAVOUR/PYTHON/ARCH, as in causal-conv1d/1.7.0/2.6.0+cu124/cp312/x86_64.
struct Cell {
  PackageName package;
  Version version;
  Flavour flavour;
  Python python;
  Arch arch = Arch::x86_64;

  static std::optional<Cell> parse(std::string_view id);
  std::string str() const;
  // What it has in common with its siblings, the cells that differ only in Python and so share objects.
  Cell family() const { return {package, version, flavour, {}, arch}; }

  auto operator<=>(const Cell&) const = default;
};

// Globs over cell ids, part by part; a missing tail means all. A part without wildcards may be spelled as
// in matrix.yaml, and a flavour may be its torch or its CUDA alone. With no globs it selects every cell.
class Selection {
 public:
  Selection() = default;
  // Throws InputError for a glob that no cell could match.
  explicit Selection(const Strings& globs);

  bool selects(const Cell& cell) const;
  // Throws InputError, with the nearest spelling, for a glob that matches none of `cells`.
  void require_matches(const std::vector<Cell>& cells) const;

 private:
  struct Glob {
    std::string text;                // as typed
    Strings parts;                   // in a cell id's spelling
    std::optional<Version> version;  // an exact one, which is compared by value

    // How many of its parts, from the first, the cell matches.
    size_t matched_parts(const Cell& cell) const;
  };
  std::vector<Glob> globs_;
};

}  // namespace wheelyard
