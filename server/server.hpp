// A running server: the routes on a socket, and the threads behind them.
#pragma once

#include <thread>

#include "server/http/tls.hpp"
#include "server/http/transport.hpp"
#include "server/state/context.hpp"
#include "server/state/options.hpp"

namespace wheelyard {

class Server {
 public:
  // Starts serving. Throws Error if it cannot listen there.
  Server(const Address& address, Yard& yard, LivePlan& plan, const ServerOptions& options = {},
         const TlsIdentity& identity = {});
  // Answers held requests, lets downloads finish for a few seconds, and saves the counts.
  ~Server();

  // Where it is reached without a proxy, such as "http://127.0.0.1:8080/". It has this machine's name if the
  // server listens on every address.
  const std::string& url() const { return url_; }

 private:
  Context context_;
  std::jthread flusher_;  // it outlives the transport, so its last flush misses nothing
  Transport transport_;
  std::string url_;
};

}  // namespace wheelyard
