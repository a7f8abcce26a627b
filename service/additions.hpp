// Requests for what the matrix does not list: `allow` or an admin grants them, and the plan then has them.
#pragma once

#include <optional>
#include <variant>

#include "service/request.hpp"
#include "store/records/additions.hpp"

namespace wheelyard {

bool is_granted(const Addition& addition, const Matrix& matrix);

// A granted name joins `allow`. A granted repository becomes a fork that is built on demand.
void add_granted(Matrix& matrix, const std::vector<Addition>& additions);

// Notes the request. Returns `refusal`, with what has become of it.
Refusal ask_for_approval(Yard& yard, const Plan& plan, const BuildQuery& query, const Refusal& refusal);

// The request that `ask_for_approval` noted.
std::optional<BuildQuery> parse_wanted(const std::string& spec, const std::string& wanted);

// For a query with a source.
std::variant<Cell, Refusal> cell_of_source(const Plan& plan, const BuildQuery& query);

}  // namespace wheelyard
