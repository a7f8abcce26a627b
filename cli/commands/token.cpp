#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/survey.hpp"
#include "store/records/audit.hpp"
#include "store/records/tokens.hpp"

namespace wheelyard {
namespace {

struct TokenOptions : CommonOptions {
  std::string name;
  std::string scope = "read";
};

// Only the secret goes to standard output, so that a script can take it.
int create(const TokenOptions& options) {
  const auto scope = parse_scope(lower(options.scope));
  if (!scope) {
    throw InputError("--scope " + quote(options.scope) + " is not a scope",
                     "give one of read, request, verify, upload and admin");
  }
  if (!Yard::exists(options.data)) {
    log_warning("there was no yard in " + quote(options.data.string()) + ", so this token is for a new one");
  }
  Yard yard(options.data);
  const std::string secret = create_token(yard, options.name, *scope, local_actor());
  if (options.json) {
    fmt::print("{}\n", dump({{"name", options.name}, {"scope", to_string(*scope)}, {"token", secret}}));
  } else {
    fmt::print(stderr, "The {} token {} for the yard in {} is shown only this once:\n", to_string(*scope),
               options.name, yard.folder().string());
    fmt::print("{}\n", secret);
  }
  return 0;
}

int list(const TokenOptions& options) {
  require_yard(options.data);
  Yard yard(options.data);
  const std::vector<Token> tokens = list_tokens(yard);
  if (options.json) {
    Json rows = Json::array();
    for (const auto& [name, scope, created] : tokens) {
      rows.push_back({{"name", name}, {"scope", to_string(scope)}, {"created", format_time(created)}});
    }
    fmt::print("{}\n", dump({{"tokens", rows}}, 2));
  } else if (tokens.empty()) {
    fmt::print("No tokens: `wheelyard token create NAME` makes one.\n");
  } else {
    constexpr std::string_view kRow = "{:20}  {:7}  {}\n";
    fmt::print(kRow, "CREATED", "SCOPE", "NAME");
    for (const auto& [name, scope, created] : tokens)
      fmt::print(kRow, format_time(created), to_string(scope), name);
  }
  return 0;
}

int revoke(const TokenOptions& options) {
  require_yard(options.data);
  Yard yard(options.data);
  revoke_token(yard, options.name, local_actor());
  fmt::print("revoked {}\n", options.name);
  return 0;
}

}  // namespace

Command token_command() {
  const auto options = std::make_shared<TokenOptions>();
  return {"token",
          "Make, list and revoke access tokens",
          {},
          {},
          {{"create",
            "Make a token and show it, once",
            {{"NAME", &options->name, "Who or what will use it", true},
             {"--scope", &options->scope,
              "read; request, to ask for builds too; verify, to ask and report from a GPU; upload, to ask "
              "and upload wheels; or admin, for everything"},
             options->data_argument(),
             options->json_argument()},
            [options] { return create(*options); }},
           {"list",
            "List the tokens' names and scopes",
            {options->data_argument(), options->json_argument()},
            [options] { return list(*options); }},
           {"revoke",
            "End a token at once, also for a running server",
            {{"NAME", &options->name, "The token's name", true}, options->data_argument()},
            [options] { return revoke(*options); }}}};
}

}  // namespace wheelyard
