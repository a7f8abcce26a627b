// The listening socket. It is made without Asio, which would let child processes inherit it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wheelyard {

struct Address {
  std::string host;  // a name or a number; IPv6 without its brackets
  int port = 0;

  static std::optional<Address> parse(std::string_view text);  // HOST:PORT or [IPV6]:PORT
  std::string str() const;
};

struct ListeningSocket {
  int descriptor = -1;  // the caller closes it
  bool ipv6 = false;
};

// Non-blocking and close-on-exec. Throws Error, naming the address and the cause.
ListeningSocket listen_on(const Address& address);

// Raises this process's limit on open files as far as it may go, and returns it.
int raise_file_limit();

}  // namespace wheelyard
