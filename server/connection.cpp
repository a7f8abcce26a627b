#include "server/connection.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "core/log.hpp"
#include "server/wire.hpp"

namespace wheelyard {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// Large blocks are faster, but a crowd of slow clients must not hold one each.
constexpr int kStreamsWithLargeBlocks = 32;
constexpr std::int64_t kLargeBlock = 1024 * 1024;
constexpr std::int64_t kSmallBlock = 32 * 1024;
// A page waits for a turn of each download.
constexpr size_t kBytesPerTurn = 128 * 1024;
constexpr size_t kReceivedBlock = 64 * 1024;
// On a busy core, pages go before downloads.
constexpr int kReaderNiceness = 5;

// Adds to a count for as long as it lives.
class Counted {
 public:
  explicit Counted(std::atomic<std::int64_t>& count, std::int64_t amount = 1)
      : count_(count), amount_(amount) {
    count_ += amount_;
  }
  ~Counted() { count_ -= amount_; }
  Counted(const Counted&) = delete;

 private:
  std::atomic<std::int64_t>& count_;
  const std::int64_t amount_;
};

Response busy(std::string_view what) {
  Response response = text_response(503, fmt::format("The yard has too many {}; try again shortly.", what));
  response.headers.emplace_back("Retry-After", "5");
  return response;
}

// One client. It lives while an operation of its own is pending, and runs on one thread but for the two
// functions that are marked otherwise.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, TransportCommons& shared, Workers& workers)
      : socket_(std::move(socket)),
        executor_(socket_.get_executor()),
        timer_(executor_),
        shared_(shared),
        workers_(workers),
        open_(shared.traffic.connections) {}

  void start() {
    ErrorCode ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    client_ = socket_.remote_endpoint(ignored).address().to_string();
    link_.emplace(socket_.native_handle(), shared_.identity);
    extend_deadline();
    watch_deadline();
    receive();
  }

 private:
  using Next = Link::Next;
  using Step = void (Connection::*)();

  void extend_deadline() { deadline_ = Clock::now() + shared_.limits.patience; }

  // Moving the deadline costs no timer operation: the timer looks at it when it fires.
  void watch_deadline() {
    timer_.expires_at(std::min(deadline_, Clock::now() + shared_.limits.patience));
    timer_.async_wait([self = shared_from_this()](ErrorCode) {
      if (!self->socket_.is_open()) return;
      if (Clock::now() >= self->deadline_) return self->close();
      self->watch_deadline();
    });
  }

  void close() {
    ErrorCode ignored;
    socket_.close(ignored);
    timer_.cancel();
    wait_.reset();
  }

  // Once the socket is closed its number may be another's, so every step that comes later starts here.
  auto later(Step step) {
    return [self = shared_from_this(), step](ErrorCode error = {}) {
      if (error || !self->socket_.is_open()) return self->close();
      (*self.*step)();
    };
  }

  void await(Next next, Step step) {
    if (next == Next::close) return close();
    socket_.async_wait(next == Next::await_writable ? Socket::wait_write : Socket::wait_read, later(step));
  }

  void receive() {
    thread_local std::array<char, kReceivedBlock> block;
    const auto [bytes, next] = link_->read(block);
    if (next == Next::speak_plainly) return refuse(text_response(400, "This yard speaks TLS; use https://."));
    if (next != Next::go_on) return await(next, &Connection::receive);
    input_.append(block.data(), bytes);
    parse();
  }

  void parse() {
    RequestParser::Result result = parser_.take(input_);
    if (auto* finished = std::get_if<RequestParser::Finished>(&result)) return answer(*finished);
    if (auto* refusal = std::get_if<Response>(&result)) return refuse(std::move(*refusal));
    const auto [awaits_continue, body_bytes] = std::get<RequestParser::Unfinished>(result);
    body_.emplace(shared_.body_bytes, body_bytes);
    if (body_bytes > shared_.limits.request.body_bytes &&
        shared_.body_bytes > shared_.limits.all_bodies_bytes) {
      return refuse(busy("large requests"));
    }
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    if (awaits_continue && link_->write(kContinue, {}).bytes != kContinue.size()) return close();
    await(Next::await_readable, &Connection::receive);
  }

  void refuse(Response refusal) {
    head_only_ = keep_alive_ = false;
    parser_.reset();
    send(std::move(refusal));
  }

  void answer(RequestParser::Finished& finished) {
    Request& request = finished.request;
    request.client = client_;
    head_only_ = request.method == "HEAD";
    keep_alive_ = finished.keep_alive;
    unanswered_.emplace(shared_.unanswered);
    if (SharedResponse known = shared_.service.recall ? shared_.service.recall(request) : nullptr) {
      const auto* page = std::get_if<SharedText>(&known->body);
      if (page && !shared_.identity && !head_only_) page_file_ = shared_.page_files.file_of(*page);
      return send(std::move(known));
    }
    deadline_ = Clock::time_point::max();
    asio::post(workers_.handlers, [self = shared_from_this(), request = std::move(request)]() mutable {
      self->call_handler(std::move(request));
    });
  }

  // On a worker.
  void call_handler(Request request) {
    Reply reply = shared_.service.handle(std::move(request));
    asio::post(executor_, [self = shared_from_this(), reply = std::move(reply)]() mutable {
      if (!self->socket_.is_open()) return;
      if (auto* response = std::get_if<Response>(&reply)) return self->send(std::move(*response));
      self->hold(std::get<std::shared_ptr<Wait>>(std::move(reply)));
    });
  }

  void hold(std::shared_ptr<Wait> wait) {
    // Probes keep a silent connection alive in a NAT, and find a client whose machine has gone.
    const int probe_seconds = 60;
    ErrorCode ignored;
    socket_.set_option(Socket::keep_alive(true), ignored);
    setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof probe_seconds);
    wait_ = std::move(wait);
    wait_->on_answer([weak = weak_from_this(), executor = executor_](Response response) {
      asio::post(executor, [weak, response = std::move(response)]() mutable {
        const auto self = weak.lock();
        if (!self || !self->wait_) return;
        self->wait_.reset();
        self->send(std::move(response));
      });
    });
    keep_alive_ = false;
    discard_input();
  }

  // Reads until the client leaves, which is how a wait learns of that. It also precedes a close, since
  // closing with input unread could destroy the answer on its way.
  void discard_input() {
    discarding_ = true;
    std::array<char, kSmallBlock> block;
    await(Link(socket_.native_handle(), {}).read(block).next, &Connection::discard_input);
  }

  void send(Response response) { send(std::make_shared<const Response>(std::move(response))); }

  void send(SharedResponse response) {
    body_.reset();
    response_ = std::move(response);
    keep_alive_ = keep_alive_ && !shared_.stopping;
    head_ = response_head(*response_, keep_alive_);
    unsent_head_ = head_;
    unsent_body_ = head_only_ ? "" : response_->text();
    const auto* stream = std::get_if<Stream>(&response_->body);
    streamed_ = 0;
    stream_size_ = stream && !head_only_ ? stream->size : 0;
    if (stream_size_ > 0) {
      streaming_.emplace(shared_.traffic.streams);
      const bool is_crowded = shared_.traffic.streams > kStreamsWithLargeBlocks;
      block_.resize(std::min(stream_size_, is_crowded ? kSmallBlock : kLargeBlock));
    }
    extend_deadline();
    write();
  }

  // On a worker. After a failure the client gets less than Content-Length, and so knows.
  void read_block(const Stream& stream) {
    [[maybe_unused]] thread_local const int lowered = nice(kReaderNiceness);  // on Linux, this thread alone
    size_t size = 0;
    try {
      size = stream.read(streamed_,
                         std::span(block_).first(std::min(std::ssize(block_), stream_size_ - streamed_)));
    } catch (const std::exception& error) {
      log_warning(fmt::format("a download was cut short: {}", error.what()));
    }
    streamed_ += static_cast<std::int64_t>(size);
    unsent_body_ = {block_.data(), size};
    asio::post(executor_, later(size == 0 ? &Connection::close : &Connection::write));
  }

  void write() {
    for (size_t turn = 0; !unsent_head_.empty() || !unsent_body_.empty();) {
      if (turn >= kBytesPerTurn) return asio::post(executor_, later(&Connection::write));
      const auto [bytes, next] =
          page_file_
              ? link_->write(unsent_head_, *page_file_,
                             std::ssize(response_->text()) - std::ssize(unsent_body_), unsent_body_.size())
              : link_->write(unsent_head_, unsent_body_.substr(0, kBytesPerTurn));
      if (next != Next::go_on) return await(next, &Connection::write);
      turn += bytes;
      const size_t of_head = std::min(bytes, unsent_head_.size());
      unsent_head_.remove_prefix(of_head);
      unsent_body_.remove_prefix(bytes - of_head);
      shared_.traffic.sent_bytes += static_cast<std::int64_t>(bytes);
      extend_deadline();
    }
    if (streamed_ == stream_size_) return end_response();
    asio::post(workers_.readers,
               [self = shared_from_this()] { self->read_block(std::get<Stream>(self->response_->body)); });
  }

  void end_response() {
    response_.reset();
    page_file_.reset();
    block_ = std::vector<char>();
    streaming_.reset();
    unanswered_.reset();
    if (!keep_alive_) {
      link_->finish();
      if (!discarding_) discard_input();
    } else if (input_.empty()) {
      await(Next::await_readable, &Connection::receive);
    } else {
      asio::post(executor_, later(&Connection::parse));
    }
  }

  Socket socket_;
  const Executor executor_;
  Timer timer_;
  TransportCommons& shared_;
  Workers& workers_;
  std::optional<Link> link_;
  std::string client_;
  Counted open_;
  std::optional<Counted> body_;
  std::optional<Counted> unanswered_;
  std::optional<Counted> streaming_;
  Clock::time_point deadline_;

  std::string input_;
  RequestParser parser_{shared_.limits.request};
  bool head_only_ = false;
  bool keep_alive_ = false;
  bool discarding_ = false;

  std::shared_ptr<Wait> wait_;
  SharedResponse response_;
  PageFiles::Descriptor page_file_;  // with the bytes of its text
  std::string head_;
  std::vector<char> block_;
  std::string_view unsent_head_;
  std::string_view unsent_body_;
  std::int64_t stream_size_ = 0;
  std::int64_t streamed_ = 0;
};

// A client that expects TLS is only closed on: a handshake is work, and the yard has too much.
void turn_away(int descriptor, const TransportCommons& shared) {
  const Response response = busy("connections");
  if (!shared.identity) Link(descriptor, {}).write(response_head(response, false), response.text());
  ::close(descriptor);
}

}  // namespace

void serve_client(int descriptor, bool ipv6, asio::io_context& loop, TransportCommons& shared,
                  Workers& workers) {
  Socket socket(loop.get_executor());
  ErrorCode error;
  if (shared.traffic.connections >= shared.limits.connections ||
      socket.assign(ipv6 ? Tcp::v6() : Tcp::v4(), descriptor, error)) {
    return turn_away(descriptor, shared);
  }
  asio::post(
      loop, [client = std::make_shared<Connection>(std::move(socket), shared, workers)] { client->start(); });
}

}  // namespace wheelyard
