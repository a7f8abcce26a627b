// The planner: a pure function from a matrix to cells.
#pragma once

#include <variant>

#include "core/matrix/matrix.hpp"
#include "core/plan/spec.hpp"

namespace wheelyard {

// Answers to the moving parts of a matrix, by the names below.
using Pins = std::map<std::string, std::string>;

std::string latest_pin(const PackageName& package);  // its value: a version
std::string source_pin(const Source& source);        // a commit, or a folder's digest; holds no credentials
std::string torch_pin(const Version& minor);         // the patch release that a minor stands for

// A combination of the axes that is no cell. A part is "*" where the reason holds for all its values.
struct Pruned {
  std::string package, version, torch, cuda, python, cxx11abi, arch;
  std::string reason;
};

// Why something cannot be had or done.
struct Refusal {
  enum class Kind {
    unavailable,  // there is no such thing, and the yard will not make it
    busy,         // the same request may succeed later
    conflict,     // the cell is in no state for it
  };
  std::string reason;  // one sentence, which says what would work
  Kind kind = Kind::unavailable;
};

class Plan {
 public:
  // No matrix: no cells, and the shipped catalogue.
  Plan();
  // A `latest` without a pin is pruned. Throws InputError above 100,000 cells, excluded ones included.
  Plan(Matrix matrix, Pins pins);

  const Matrix& matrix() const { return *matrix_; }
  const Catalogue& catalogue() const { return matrix_->catalogue; }
  // The pins given, and one for each torch minor that had none.
  const Pins& pins() const { return pins_; }
  const std::vector<Spec>& specs() const { return specs_; }  // sorted by cell
  const std::vector<Pruned>& pruned() const { return pruned_; }

  // The spec of a cell on the axes.
  const Spec* find(const Cell& cell) const;
  // The same for any cell: one off the axes needs `on_demand`, a package that the matrix names, a torch
  // build that exists and no `exclude` against it.
  std::variant<Spec, Refusal> spec_for(const Cell& cell) const;
  // What a wheel from elsewhere is verified with: the shipped recipe, and always torch. Throws InputError if
  // the cell's torch build is unknown.
  BuildInputs inputs_for_import(const Cell& cell) const;

 private:
  void index_packages();
  void add_cells();
  // The entry that builds that version, as an index into the matrix's packages.
  std::variant<size_t, Refusal> entry_for(const PackageName& package, const Version& version) const;
  // The spec of a cell whose torch build exists, whatever the axes, `exclude` and recipes say.
  std::variant<Spec, Refusal> make_spec(size_t entry, const Cell& cell, const TorchBuild& build,
                                        std::shared_ptr<const Recipe> recipe) const;
  std::shared_ptr<const Recipe> merged_recipe(size_t entry, const Version& version) const;

  struct Entry {
    std::shared_ptr<const BuildSettings> settings;
    std::optional<std::string> source_digest;
  };

  std::shared_ptr<const Matrix> matrix_;  // specs point into it
  Pins pins_;
  std::vector<Entry> entries_;                               // one for each package of the matrix
  std::map<PackageName, std::map<Version, size_t>> listed_;  // the entry that lists a version
  std::map<PackageName, size_t> open_;                       // the entry for any other version
  std::vector<Spec> specs_;
  std::vector<Pruned> pruned_;
};

}  // namespace wheelyard
