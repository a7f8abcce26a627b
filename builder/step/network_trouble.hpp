#pragma once

#include <string_view>

namespace wheelyard {

// Whether the output of a failed git, pip, uv, micromamba or curl blames the network, so that trying again
// may help. A refusal, such as 401 or 404, does not.
bool is_network_trouble(std::string_view output);

}  // namespace wheelyard
