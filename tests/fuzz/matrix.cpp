// A matrix gives distinct cells that can be named, or an error with its line and a hint. An editor's byte
// order mark and line ends change neither.
#include <re2/re2.h>

#include "base/error.hpp"
#include "core/plan/plan.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wheelyard {
namespace {

std::optional<Matrix> read(std::string_view text) {
  try {
    return parse_matrix(text, "matrix.yaml");
  } catch (const InputError& error) {
    static const RE2 place(R"(^matrix\.yaml:[1-9]\d*: )", RE2::Latin1);
    REQUIRE(RE2::PartialMatch(error.what(), place) && !error.hint().empty());
    return std::nullopt;
  }
}

Strings spec_keys(const Matrix& matrix) {
  Strings keys;
  try {
    const Plan plan(matrix, {});
    const Cell* before = nullptr;
    for (const Spec& spec : plan.specs()) {
      REQUIRE(Cell::parse(spec.cell.str()) == spec.cell && plan.find(spec.cell) == &spec);
      REQUIRE(before == nullptr || *before < spec.cell);
      before = &spec.cell;
      keys.push_back(spec.key().spec);
    }
  } catch (const InputError& error) {
    REQUIRE(contains(error.what(), "limit"));
  }
  return keys;
}

}  // namespace

void check(std::string_view input) {
  const auto matrix = read(input);
  if (!matrix) return;
  const Strings keys = spec_keys(*matrix);
  const bool plain = input.find_first_of(std::string_view("\0\r\xEF\xFE\xFF", 5)) == input.npos;
  if (!plain) return;
  const auto saved_on_windows = read("\xEF\xBB\xBF" + replace_all(input, "\n", "\r\n"));
  REQUIRE(saved_on_windows && spec_keys(*saved_on_windows) == keys);
}

}  // namespace wheelyard
