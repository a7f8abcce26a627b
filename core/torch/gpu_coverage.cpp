#include "core/torch/gpu_coverage.hpp"

namespace wheelyard {
namespace {

bool is_tegra(int device) {
  return device == 53 || device == 62 || device == 72 || device == 87 || device == 101;
}

}  // namespace

bool cubin_runs_on(Gpu code, int device, Cuda cuda) {
  if (code.number == device) return true;
  if (code.suffix == 'a' || code.number / 10 != device / 10 || code.number > device) return false;
  if (device == 87 && cuda >= Cuda{13, 2}) return true;
  return !is_tegra(device) && !is_tegra(code.number);
}

bool ptx_runs_on(Gpu code, int device) {
  return code.suffix == 0 ? code.number <= device : cubin_runs_on(code, device);
}

}  // namespace wheelyard
