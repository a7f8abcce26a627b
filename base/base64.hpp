#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wheelyard {

// Of the standard alphabet, with padding.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace wheelyard
