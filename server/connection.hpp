// One client's requests and answers. Only this and the transport see Asio.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/page_files.hpp"
#include "server/transport.hpp"

namespace wheelyard::net {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// What all connections have in common.
struct Shared {
  Service service;
  Traffic& traffic;
  TransportLimits limits;
  TlsIdentity identity;
  PageFiles page_files;
  std::atomic<std::int64_t> unanswered = 0;
  std::atomic<std::int64_t> body_bytes = 0;
  std::atomic<bool> stopping = false;
};

// Two pools, so that no page waits in line behind the blocks of downloads.
struct Workers {
  asio::thread_pool handlers;
  asio::thread_pool readers;
};

// A 503 that says what there are too many of.
Response busy(std::string_view what);

// Returns at once. The connection goes on in its socket's thread until either end closes it.
void serve_client(Socket socket, Shared& shared, Workers& workers);

}  // namespace wheelyard::net
