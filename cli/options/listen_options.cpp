#include "cli/options/listen_options.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace wheelyard {

void ListenOptions::add_arguments(std::vector<Argument>& arguments) {
  arguments.insert(arguments.begin(),
                   {{"--listen", &listen, "HOST:PORT; port 0 picks a free one"},
                    {"--url", &urls, "An address that people reach it by, such as https://example.org/yard"},
                    {"--private", &is_private, "Ask for a token for reading and requesting too"},
                    {"--tls-cert", &certificate, "Speak TLS, with the certificate chain in this PEM file"},
                    {"--tls-key", &key, "The certificate's key, unless it is in the same file"}});
}

Address ListenOptions::address() const {
  if (const auto address = Address::parse(listen)) return *address;
  throw InputError("--listen " + quote(listen) + " is not HOST:PORT",
                   "write it like 127.0.0.1:8080, or 0.0.0.0:8080 for every address");
}

std::vector<PublicUrl> ListenOptions::public_urls() const {
  std::vector<PublicUrl> parsed;
  for (const std::string& text : urls) {
    const auto url = PublicUrl::parse(text);
    if (!url) {
      throw InputError("--url " + quote(text) + " is not a yard's address",
                       "write it like http://yard.example.org:8080 or https://example.org/yard");
    }
    parsed.push_back(*url);
  }
  return parsed;
}

TlsIdentity ListenOptions::identity() const {
  if (!certificate.empty()) return load_tls_identity(certificate, key.empty() ? certificate : key);
  if (!key.empty()) throw InputError("--tls-key needs a certificate", "give it with --tls-cert");
  return {};
}

void ListenOptions::warn(Yard& yard) const {
  if (is_private && list_tokens(yard).empty()) {
    log_warning(
        "the yard is private and has no token, so nobody gets in; make one, with no restart, by: "
        "wheelyard token create NAME --scope request --data " +
        shell_word(yard.folder().string()));
  }
  const std::string host = lower(address().host);
  if (host == "localhost" || host == "::1" || host.starts_with("127.")) return;
  if (!is_private) {
    log_info("anybody who reaches " + listen +
             " may read the yard and request builds; --private asks for a token");
  } else if (certificate.empty()) {
    log_warning("tokens reach " + listen +
                " unencrypted; give --tls-cert, unless a proxy in front speaks TLS");
  }
}

}  // namespace wheelyard
