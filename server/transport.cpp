#include "server/transport.hpp"

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "builder/schedule/machine.hpp"
#include "core/log.hpp"
#include "server/connection.hpp"
#include "server/wire.hpp"

namespace wheelyard {
namespace {

using namespace net;

// Descriptors that connections leave for the yard and for builds.
constexpr int kSpareFiles = 256;

// One thread and its sockets, which therefore need no locks.
struct Loop {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> guard{context.get_executor()};
  std::thread thread;

  void run() {
    sigset_t broken_pipe;  // OpenSSL and sendfile write without MSG_NOSIGNAL
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception& error) {
        log_warning(fmt::format("a connection failed: {}", error.what()));
      }
    }
  }
};

// A client that expects TLS is only closed on: a handshake is work, and the yard has too much.
void turn_away(int descriptor, const Shared& shared) {
  const Response response = busy("connections");
  if (!shared.identity) Link(descriptor, {}).write(response_head(response, false), response.text());
  ::close(descriptor);
}

}  // namespace

struct Transport::State {
  Shared shared;
  const size_t cores = this_machine().cores;
  std::deque<Loop> loops{std::min<size_t>(cores, 8)};
  Workers workers{asio::thread_pool(std::clamp<size_t>(cores, 4, 16)),
                  asio::thread_pool(std::clamp<size_t>(cores, 2, 16))};
  asio::basic_socket_acceptor<Tcp, Executor> acceptor{loops.front().context.get_executor()};
  Timer pause{acceptor.get_executor()};
  Tcp::endpoint endpoint;
  size_t accepted = 0;

  void await_clients() {
    acceptor.async_wait(Socket::wait_read, [this](ErrorCode) { accept_clients(); });
  }

  void accept_clients() {
    if (!acceptor.is_open()) return;
    int descriptor = -1;
    while ((descriptor = accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >=
           0) {
      if (shared.traffic.connections >= shared.limits.connections) {
        turn_away(descriptor, shared);
        continue;
      }
      Socket socket(loops[accepted++ % loops.size()].context.get_executor());
      ErrorCode error;
      if (socket.assign(endpoint.protocol(), descriptor, error)) {
        turn_away(descriptor, shared);
        continue;
      }
      serve_client(std::move(socket), shared, workers);
    }
    if (errno == EAGAIN) return await_clients();
    // Out of descriptors or memory: trying again at once would spin.
    pause.expires_after(std::chrono::milliseconds(20));
    pause.async_wait([this](ErrorCode) { accept_clients(); });
  }
};

Transport::Transport(const Address& address, Service service, Traffic& traffic, TransportLimits limits,
                     TlsIdentity identity)
    : state_(new State{{std::move(service), traffic, std::move(limits), std::move(identity)}}) {
  int& connections = state_->shared.limits.connections;
  const int files = raise_file_limit();
  if (const int room = std::max(files - kSpareFiles, files / 2); room < connections) {
    log_warning(fmt::format("only {} files may be open, so connections are limited to {}", files, room));
    connections = room;
  }
  const ListeningSocket listener = listen_on(address);
  state_->acceptor.assign(listener.ipv6 ? Tcp::v6() : Tcp::v4(), listener.descriptor);
  state_->endpoint = state_->acceptor.local_endpoint();
  state_->await_clients();
  for (Loop& loop : state_->loops) loop.thread = std::thread([&loop] { loop.run(); });
}

Transport::~Transport() {
  Shared& shared = state_->shared;
  shared.stopping = true;
  asio::post(state_->acceptor.get_executor(), [this] { state_->acceptor.close(); });
  const auto deadline = Clock::now() + shared.limits.grace;
  while (shared.unanswered > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  for (Loop& loop : state_->loops) {
    loop.context.stop();
    loop.thread.join();
  }
  state_->workers.handlers.join();
  state_->workers.readers.join();
}

int Transport::port() const {
  return state_->endpoint.port();
}

}  // namespace wheelyard
