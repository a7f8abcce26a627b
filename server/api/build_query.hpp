// The body of POST /api/v1/requests.
#pragma once

#include "service/request.hpp"

namespace wheelyard::api {

// Throws InputError, naming the field.
BuildQuery parse_build_query(std::string_view body);

}  // namespace wheelyard::api
