// What was asked for one cell.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/matrix/settings.hpp"
#include "core/plan/build_inputs.hpp"
#include "core/plan/build_key.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

struct Spec : BuildInputs {
  std::shared_ptr<const BuildSettings> settings;  // as the operator gave them, for the key
  std::vector<Gpu> cut_gpus;                      // asked for, but beyond this cell's CUDA

  // The source and the operator's settings, as JSON with sorted keys and without defaults or credentials.
  std::string canonical() const;
  BuildKey key() const;
  std::string test_key() const;  // that part alone
};

}  // namespace wheelyard
