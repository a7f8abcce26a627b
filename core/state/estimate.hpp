// What a build is likely to cost, going by the attempts that succeeded. Pure.
#pragma once

#include <set>

#include "core/plan/spec.hpp"
#include "core/state/status.hpp"

namespace wheelyard {

struct Estimate {
  double seconds = 0;  // by the clock
  double cpu_seconds = 0;
  std::int64_t wheel_bytes = 0;  // 0 until the package has a wheel
  bool measured = false;         // it rests on attempts at this package, and not on its recipe's rough figure

  bool from_files = false;  // otherwise: it rests on the files of the source

  Estimate& operator+=(const Estimate& other);
};

// Asked about cells in the order in which they will be built, since the first of some siblings pays for
// what the others share.
class Estimator {
 public:
  Estimator(const Plan& plan, const WheelIndex& index, const WorkRecord& work);

  // Names the layers that the cache holds, by their folders.
  void note_layers(Strings folders) { cached_layers_ = std::move(folders); }

  Estimate next(const Spec& spec);
  // What the toolchains of the cells so far take on disk, but for those that the cache holds.
  std::int64_t toolchain_bytes() const { return toolchain_bytes_; }

 private:
  struct Mean {
    Estimate sum;
    int count = 0;

    void add(const Estimate& cost);
    Estimate value() const;
  };
  struct History {
    Mean first;    // the dearest cell of each family, if no cache helped it
    Mean further;  // the others
  };

  // Returns the size of those of its toolchain's large layers that are new.
  std::int64_t note_toolchain(const Cell& cell);

  const Plan& plan_;
  Strings cached_layers_;
  std::map<PackageName, History> history_;
  std::set<Cell> begun_families_;
  std::set<std::string> layers_;
  std::int64_t toolchain_bytes_ = 0;
};

}  // namespace wheelyard
