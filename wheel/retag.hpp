// Gives a wheel the one form of name that installs from an index and through a guess, in pip and in uv.
#pragma once

#include <optional>

#include "core/torch/catalogue.hpp"
#include "wheel/contents.hpp"

namespace wheelyard {

struct Variant {
  Flavour flavour;
  bool cxx11abi = true;
  std::int64_t build_number = 0;
  bool on_package_index = false;  // as in TorchBuild

  // Only for a wheel that was built here.
  std::string fork;               // its label, which becomes the local part of the version
  std::optional<WheelName> name;  // in place of the one that its contents give
  Strings requirements;           // added to its own, in place of any by URL on the same package
  bool needs_torch = false;       // for CUDA's libraries, though it may link none of torch's

  static Variant of(const TorchBuild& torch, std::int64_t build_number = 0) {
    return {torch.flavour, torch.cxx11abi, build_number, torch.on_package_index};
  }
};

// As in 1798200000cu124torch2.6.0cxx11abiFALSE.
std::string build_tag(const Variant& variant);

// The requirement by which a wheel holds on to its torch, as in `torch==2.6.*`.
std::string minor_pin(const Flavour& flavour);
bool is_minor_pin(const std::string& requirement);

// The name and the METADATA that `retag_wheel` gives.
WheelName retagged_name(const WheelContents& contents, const Variant& variant);
std::string retagged_metadata(const WheelContents& contents, const Variant& variant);
// What reading the retagged wheel would give.
WheelContents retagged_contents(WheelContents contents, const Variant& variant);

// Writes the wheel again into `folder` and returns the new file. Its version loses its own local part, its
// build tag names the variant, its platform tag is read from its binaries and, if it links torch, it
// requires the flavour's minor. Other members are copied as they are compressed.
Path retag_wheel(const Path& wheel, const WheelContents& contents, const Variant& variant,
                 const Path& folder);

}  // namespace wheelyard
