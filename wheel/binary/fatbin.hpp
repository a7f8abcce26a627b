// The device code in a binary's .nv_fatbin section, and the GPUs that it runs on.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "core/torch/axes.hpp"

namespace wheelyard {

// `Gpu::ptx` is false in both sets.
struct DeviceCode {
  std::set<Gpu> cubins;
  std::set<Gpu> ptx;

  bool empty() const { return cubins.empty() && ptx.empty(); }
  void merge(const DeviceCode& other);
  // One entry per target. PTX without a cubin is also given as "+PTX".
  std::vector<Gpu> gpus() const;

  // Whether a GPU with this compute capability (90 for 9.0) can run it. `cuda` made the code, if known.
  bool runs_on(int device, Cuda cuda) const;
  bool has_ptx_for(int device) const;

  bool operator==(const DeviceCode& other) const { return cubins == other.cubins && ptx == other.ptx; }

  // The same for each compiled file that has kernels, without repeats. `merge` leaves these out.
  std::vector<DeviceCode> files;
};

// Gives the bytes at an offset of the section. It is never asked for any beyond the section's size.
using ReadAt = std::function<std::string(std::uint64_t offset, size_t size)>;

// Reads headers and the smallest cubins only. Empty if the section is malformed.
std::optional<DeviceCode> parse_fatbin(std::uint64_t size, const ReadAt& read);
std::optional<DeviceCode> parse_fatbin(std::string_view section);

}  // namespace wheelyard
