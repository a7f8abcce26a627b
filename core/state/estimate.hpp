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

  Estimate& operator+=(const Estimate& other);
};

// Asked about cells in the order in which they will be built, since the first of some siblings pays for
// what the others share.
class Estimator {
 public:
  Estimator(const WheelIndex& index, const WorkRecord& work);

  Estimate next(const Spec& spec);
  // What the toolchains of the cells so far take on disk, but for those that earlier attempts fetched.
  std::int64_t toolchain_bytes() const { return toolchain_bytes_; }

 private:
  struct Mean {
    Estimate sum;
    int count = 0;

    void add(const Estimate& cost);
    Estimate value() const;
  };
  struct History {
    Mean first;    // the dearest cell of each family
    Mean further;  // the others
  };

  // Returns the size of those of its toolchain's large layers that are new.
  std::int64_t note_toolchain(const Cell& cell);

  std::map<PackageName, History> history_;
  std::set<Cell> begun_families_;
  std::set<std::string> layers_;
  std::int64_t toolchain_bytes_ = 0;
};

}  // namespace wheelyard
