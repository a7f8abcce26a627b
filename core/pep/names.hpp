// Names of packages and of wheel files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/pep/version.hpp"

namespace wheelyard {

class PackageName {
 public:
  // Normalises as PEP 503 does: `Flash_Attn` is flash-attn.
  static std::optional<PackageName> parse(std::string_view text);

  const std::string& str() const { return name_; }
  std::string underscored() const;  // as in a wheel's name

  auto operator<=>(const PackageName&) const = default;

 private:
  std::string name_;
};

// NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl. Each of the last three may be a dotted set of tags.
struct WheelName {
  PackageName package;
  Version version;
  std::string build;
  std::string python;
  std::string abi;
  std::string platform;

  static std::optional<WheelName> parse(std::string_view filename);
  std::string str() const;
  // The build tag's leading number, or 0.
  std::int64_t build_number() const;

  bool operator==(const WheelName&) const = default;
};

}  // namespace wheelyard
