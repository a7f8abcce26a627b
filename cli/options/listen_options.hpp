// The options of `serve` that say who reaches it, and how.
#pragma once

#include "cli/parser/command.hpp"
#include "server/server.hpp"

namespace wheelyard {

struct ListenOptions {
  std::string listen = "127.0.0.1:8080";
  bool is_private = false;
  Strings urls;
  Path certificate;
  Path key;

  void add_arguments(std::vector<Argument>& arguments);

  // These throw InputError.
  Address address() const;
  std::vector<PublicUrl> public_urls() const;
  TlsIdentity identity() const;  // null without a certificate

  // Logs what the operator may not have meant.
  void warn(Yard& yard) const;
};

}  // namespace wheelyard
