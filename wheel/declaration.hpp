// The part of a wheel's METADATA by which installers resolve.
#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"
#include "core/pep/names.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

struct Declaration {
  PackageName package;
  Version version;
  std::string requires_python;
  Strings requirements;  // without the yard's pin of torch
  Strings extras;
  bool pins_torch = false;

  static Declaration read(const WheelName& name, std::string_view metadata);

  // As the wheel for that flavour will have it or, without one, with a plain `torch` in place of the pin.
  std::string str(const std::optional<Flavour>& flavour) const;
  // Whether its requirements look as if the package chose them by its torch or its CUDA.
  bool follows_torch() const;
  // A requirement that `other` lacks.
  std::optional<std::string> requirement_beyond(const Declaration& other) const;
  bool resolves_like(const Declaration& other) const;
};

}  // namespace wheelyard
