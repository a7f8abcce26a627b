#include "base/url.hpp"

#include <re2/re2.h>

namespace wheelyard {

std::string without_credentials(std::string_view text) {
  // The second form is a password with an unescaped slash: what follows the colon is no port.
  static const RE2 user(R"(://(?:[^/\s]*|[^/\s:]*:[^/\s]*[^/\s0-9][^/\s]*/\S*)@)", RE2::Latin1);
  static const RE2 query(R"((://[^\s?]*)\?[^\s"']*)", RE2::Latin1);
  std::string out(text);
  RE2::GlobalReplace(&out, user, "://");
  RE2::GlobalReplace(&out, query, R"(\1)");
  return out;
}

}  // namespace wheelyard
