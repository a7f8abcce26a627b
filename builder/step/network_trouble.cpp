#include "builder/step/network_trouble.hpp"

#include <re2/re2.h>

namespace wheelyard {

bool is_network_trouble(std::string_view output) {
  static const RE2 trouble(
      R"((?i)dns error|(not|n't) resolve (host|proxy)|timed out|timeout was reached|network is unreachable|)"
      R"(connection (refused|reset|closed)|NewConnectionError|error sending request|(failed to|couldn't) connect|)"
      R"(certificate\b|\b(TLS|SSL)\b|(status|error)\W+(5\d\d|429)\b|curl: \((18|35|52|56|92)\)|tunnel failed|)"
      R"(early EOF|RPC failed|end of file before|download error|decoding response body|)"
      R"(was stopped before it finished)",
      RE2::Latin1);
  return RE2::PartialMatch(output, trouble);
}

}  // namespace wheelyard
