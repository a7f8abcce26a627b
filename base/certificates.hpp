// Where the distributions keep the authorities that they trust.
#pragma once

#include <array>

namespace wheelyard {

constexpr std::array kCertificateBundles = {
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

}  // namespace wheelyard
