// The server's certificate and key.
#pragma once

#include <memory>

#include "base/files.hpp"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): Asio's name
}

namespace wheelyard {

using TlsIdentity = std::shared_ptr<boost::asio::ssl::context>;

// From PEM files, which may be one and the same. Throws InputError, naming the file and the cause.
TlsIdentity load_tls_identity(const Path& certificate_chain, const Path& key);

}  // namespace wheelyard
