// Each attempt's log: bytes that only grow.
#pragma once

#include "core/state/wheel_index.hpp"
#include "store/yard.hpp"

namespace wheelyard {

void append_log(Yard& yard, AttemptId attempt, std::string_view bytes);
std::int64_t log_size(Yard& yard, AttemptId attempt);
// At most `limit` bytes from `offset`.
std::string read_log(Yard& yard, AttemptId attempt, std::int64_t offset, std::int64_t limit);
Strings last_log_lines(Yard& yard, AttemptId attempt, int count);

}  // namespace wheelyard
