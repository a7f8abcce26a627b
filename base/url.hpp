#pragma once

#include <string>
#include <string_view>

namespace wheelyard {

// The text with the user, the password and the query taken out of each URL in it.
std::string without_credentials(std::string_view text);

}  // namespace wheelyard
