// matrix.yaml as values. docs/reference/matrix.md describes the file.
#pragma once

#include "core/matrix/cell.hpp"
#include "core/matrix/settings.hpp"
#include "core/torch/catalogue.hpp"

namespace wheelyard {

// An empty axis was left out.
struct Axes {
  std::vector<Version> torch;  // two numbers mean that minor's newest patch
  std::vector<Cuda> cuda;
  std::vector<Python> python;
  std::vector<bool> cxx11abi;
  std::vector<Arch> arch;
};

struct Package {
  PackageName name;
  std::vector<Version> versions;
  bool latest = false;
  Axes axes;  // the matrix's, with the package's own in their place
  std::vector<Gpu> gpus;
  Strings exclude;
  BuildSettings settings;
  std::string where;  // "matrix.yaml:12"
};

// The cells that one glob of `exclude` stands for.
Selection excluded_by(const std::string& glob);

struct Matrix {
  bool on_demand = false;
  Axes axes;
  std::vector<Package> packages;  // a name may recur, with other versions
  Catalogue catalogue;            // the shipped one, with the file's `flavours` and `torch_index`
};

// Both throw InputError, as "FILE:LINE: cause". Relative paths start at the file's folder.
Matrix parse_matrix(std::string_view text, const Path& file);
Matrix load_matrix(const Path& file);

}  // namespace wheelyard
