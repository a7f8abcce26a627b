// What a build is likely to cost, going by the attempts that succeeded. Pure.
#pragma once

#include <set>

#include "core/plan/spec.hpp"
#include "core/state/snapshot.hpp"

namespace wheelyard {

struct Estimate {
  double seconds = 0;  // by the clock
  double cpu_seconds = 0;
  std::int64_t wheel_bytes = 0;  // 0 until the package has a wheel
  bool measured = false;         // it rests on attempts at this package, and not on its recipe's rough figure

  bool from_files = false;  // otherwise: it rests on the files of the source

  std::string basis() const { return measured ? "builds" : from_files ? "files" : "guess"; }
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

// Of an attempt that is running at that time.
double seconds_left(const Attempt& attempt, const Estimate& estimate, UnixTime time);

// Its `seconds` are those until the cell has a wheel, if it is asked for now and the builds ahead of it run
// one after the other. None if the cell has a wheel, or will get none.
std::optional<Estimate> estimate_wait(const CellStatus& status, const Snapshot& snapshot, UnixTime time);

}  // namespace wheelyard
