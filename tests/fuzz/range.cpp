// A range lies inside its file, and means the same when it is spelled out.
#include <limits>

#include "builder/sandbox/sandbox.hpp"
#include "server/http/conditional.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wheelyard {

void check(std::string_view input) {
  using Limits = std::numeric_limits<std::int64_t>;
  const bool valid = parse_range(input, 1).has_value();
  for (const std::int64_t size : {0L, 1L, 1000L, 5'000'000'000L, Limits::max()}) {
    const auto range = parse_range(input, size);
    REQUIRE(range.has_value() == valid);
    if (!range) continue;
    REQUIRE(range->start >= 0 && range->size >= 0 && range->size <= size - range->start);
    if (range->size == 0) continue;
    const std::int64_t last = range->start + (range->size - 1);
    REQUIRE(parse_range("bytes=" + std::to_string(range->start) + "-" + std::to_string(last), size) == range);
  }
}

}  // namespace wheelyard
