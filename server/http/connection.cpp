#include "server/http/connection.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/log.hpp"
#include "server/http/peer.hpp"
#include "server/http/wire.hpp"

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
// An idle connection holds the smaller.
constexpr size_t kHeadBlock = 2 * 1024;
constexpr size_t kBodyBlock = 64 * 1024;
// The limit of connections bounds what smaller answers take.
constexpr size_t kLargeAnswer = 32 * 1024;
// A client that has closed only its sending half looks like one that has left, so a prompt answer goes to
// both.
constexpr std::chrono::milliseconds kPrompt(200);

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

// How far a wait's filler has been sent.
struct Filling {
  Filler filler;
  Timer timer;
  bool has_started = false;
  std::string text;  // what is being written
  std::int64_t left = 0;
};

Response busy(std::string_view what) {
  Response response = text_response(503, fmt::format("The yard has too many {}; try again shortly.", what));
  response.headers.emplace_back("Retry-After", "5");
  return response;
}

// One client. It lives while an operation of its own is pending, and runs on one thread but for what is
// marked otherwise.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, TransportCommons& shared, Lanes& lanes)
      : socket_(std::move(socket)),
        executor_(socket_.get_executor()),
        timer_(executor_),
        shared_(shared),
        lanes_(lanes),
        open_(shared.traffic.connections) {}

  void start() {
    ErrorCode ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    client_ = socket_.remote_endpoint(ignored).address().to_string();
    extend_deadline();
    watch_deadline();
    if (!shared_.identity) return receive();
    tls_.emplace(socket_, *shared_.identity);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](ErrorCode error) { self->after_handshake(error); });
  }

 private:
  using Step = void (Connection::*)();

  void extend_deadline() { deadline_ = Clock::now() + shared_.limits.patience; }

  // Moving the deadline costs no timer operation: the timer looks at it when it fires.
  void watch_deadline() {
    timer_.expires_at(std::min(deadline_, Clock::now() + shared_.limits.patience));
    timer_.async_wait([self = shared_from_this()](ErrorCode) {
      if (!self->socket_.is_open()) return;
      self->deadline_ =
          std::max(self->deadline_, last_sent(self->socket_.native_handle()) + self->shared_.limits.patience);
      if (Clock::now() >= self->deadline_) return self->close();
      self->watch_deadline();
    });
  }

  void close() {
    ErrorCode ignored;
    socket_.close(ignored);
    timer_.cancel();
    if (filling_) filling_->timer.cancel();
    wait_.reset();
  }

  // The connection may have been closed in the meantime, so every step that comes later starts here.
  auto later(Step step) {
    return [self = shared_from_this(), step](ErrorCode error = {}, size_t bytes = 0) {
      if (error || !self->socket_.is_open()) return self->close();
      self->moved_ = bytes;
      (*self.*step)();
    };
  }

  void after_handshake(ErrorCode error) {
    const bool is_plain_http = error.category() == asio::error::get_ssl_category() &&
                               ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST;
    if (!is_plain_http) return later(&Connection::receive)(error);
    speaks_plainly_ = true;
    refuse(text_response(400, "This yard speaks TLS; use https://."));
  }

  bool uses_tls() const { return tls_ && !speaks_plainly_; }

  void read_some(Step step) {
    const bool is_full = moved_ == received_.size() && !received_.empty();
    received_.resize(is_full && !discarding_ ? kBodyBlock : kHeadBlock);
    if (!is_full) received_.shrink_to_fit();
    // What is discarded needs no decrypting.
    if (uses_tls() && !discarding_) return tls_->async_read_some(asio::buffer(received_), later(step));
    socket_.async_read_some(asio::buffer(received_), later(step));
  }

  void write_some(std::string_view first, std::string_view second, Step step) {
    const std::array buffers{asio::buffer(first), asio::buffer(second)};
    if (uses_tls()) return tls_->async_write_some(buffers, later(step));
    socket_.async_write_some(buffers, later(step));
  }

  void receive() { read_some(&Connection::take_received); }

  void take_received() {
    input_.append(received_.data(), moved_);
    parse();
  }

  void parse() {
    RequestParser::Result result = parser_.take(input_);
    if (auto* finished = std::get_if<RequestParser::Finished>(&result)) return answer(*finished);
    if (auto* block = std::get_if<RequestParser::Block>(&result)) return hand_on(std::move(*block));
    if (auto* refusal = std::get_if<Response>(&result)) return refuse(std::move(*refusal));
    const auto [awaits_continue, body_bytes] = std::get<RequestParser::Unfinished>(result);
    body_.emplace(shared_.body_bytes, body_bytes);
    if (body_bytes > shared_.limits.request.body_bytes &&
        shared_.body_bytes > shared_.limits.all_bodies_bytes) {
      return refuse(busy("large requests"));
    }
    awaits_continue ? ask_for_body() : receive();
  }

  void ask_for_body() {
    unsent_head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write_all(&Connection::parse);
  }

  void refuse(Response refusal) {
    head_only_ = keep_alive_ = false;
    send(std::move(refusal));
  }

  void answer(RequestParser::Finished& finished) {
    Request& request = finished.request;
    request.client = client_;
    head_only_ = request.method == "HEAD";
    keep_alive_ = finished.keep_alive;
    body_is_unread_ = finished.body_follows;
    awaits_continue_ = finished.awaits_continue;
    unanswered_.emplace(shared_.unanswered);
    lane_ = Lane::index;
    if (SharedResponse known = shared_.service.recall ? shared_.service.recall(request) : nullptr)
      return send(std::move(known));
    lane_ = shared_.service.lane(request);
    on_worker([request = std::move(request), descriptor = socket_.native_handle(),
               asked = Clock::now()](Connection& self) mutable -> Reply {
      if (is_droppable(self.lane_) && Clock::now() - asked > kPrompt && has_left(descriptor))
        return busy("requests of this kind");
      return self.shared_.service.handle(std::move(request));
    });
  }

  // Nothing more is read until the block has been taken, so a slow disk slows the client.
  void hand_on(RequestParser::Block block) {
    body_is_unread_ = !block.is_last;
    on_worker([block = std::move(block), receiver = std::exchange(receiver_, {})](Connection&) mutable {
      std::optional<Response> response = receiver.take(block.bytes, block.is_last);
      if (!response && block.is_last) return Reply(receiver.later);
      return response ? Reply(*std::move(response)) : Reply(std::move(receiver));
    });
  }

  // `work` runs on a worker, and returns a Reply.
  template <typename Work>
  void on_worker(Work work) {
    deadline_ = Clock::time_point::max();
    lanes_.post(lane_, [self = shared_from_this(), work = std::move(work)]() mutable {
      asio::post(self->executor_, [self, reply = work(*self)]() mutable {
        if (self->socket_.is_open()) self->take_reply(std::move(reply));
      });
    });
  }

  void take_reply(Reply reply) {
    if (auto* response = std::get_if<Response>(&reply)) return send(std::move(*response));
    if (auto* wait = std::get_if<std::shared_ptr<Wait>>(&reply)) return hold(std::move(*wait));
    receiver_ = std::get<Receiver>(std::move(reply));
    extend_deadline();
    std::exchange(awaits_continue_, false) ? ask_for_body() : parse();
  }

  void hold(std::shared_ptr<Wait> wait) {
    probe_while_silent(socket_.native_handle());
    wait_ = std::move(wait);
    wait_->on_answer([weak = weak_from_this(), executor = executor_](Response response) {
      asio::post(executor, [weak, response = std::move(response)]() mutable {
        const auto self = weak.lock();
        if (!self || !self->wait_) return;
        self->wait_.reset();
        if (self->filling_) self->filling_->timer.cancel();
        if (!self->filling_ || !self->filling_->has_started) self->send(std::move(response));
      });
    });
    keep_alive_ = false;
    discard_input();
    if (!wait_->filler() || head_only_) return;
    filling_ = std::make_unique<Filling>(Filling{*wait_->filler(), Timer(executor_)});
    await_drip();
  }

  void await_drip() {
    if (!wait_) return drip();
    filling_->timer.expires_after(shared_.limits.drip);
    filling_->timer.async_wait([self = shared_from_this()](ErrorCode) {
      if (self->socket_.is_open() && (self->wait_ || self->filling_->has_started)) self->drip();
    });
  }

  void drip() {
    auto& [filler, timer, has_started, text, left] = *filling_;
    if (!std::exchange(has_started, true)) {
      text = filler.start.text();
      left = filler.size - std::ssize(text);
      filler.start.body = Stream{filler.size};
      unsent_head_ = head_ = response_head(filler.start, false);
      unsent_body_ = text;
      return write_all(&Connection::await_drip);
    }
    const bool ends = !wait_ || left <= 1;
    if (ends && filler.is_cut) return close();
    if (ends) wait_.reset();
    unsent_body_ = text.assign(ends ? left : 1, ' ');
    left -= std::ssize(text);
    write_all(ends ? &Connection::end_response : &Connection::await_drip);
  }

  // Reads until the client leaves, which is how a wait learns of that. It also precedes a close, since
  // closing with input unread could destroy the answer on its way.
  void discard_input() {
    discarding_ = true;
    read_some(&Connection::discard_input);
  }

  void send(Response response) { send(std::make_shared<const Response>(std::move(response))); }

  void send(SharedResponse response) {
    body_.reset();
    parser_.reset();
    receiver_ = {};
    response_ = std::move(response);
    if (response_->text().size() > kLargeAnswer && !head_only_) {
      room_ = lanes_.make_room(lane_, response_->text());
      if (!room_) response_ = std::make_shared<const Response>(busy("large answers that wait to be read"));
    }
    keep_alive_ = keep_alive_ && !body_is_unread_ && !shared_.stopping;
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

  void write() { write_all(&Connection::after_block); }

  // Sends the unsent head and body, a turn at a time.
  void write_all(Step then) {
    after_writing_ = then;
    write_some(unsent_head_, unsent_body_.substr(0, kBytesPerTurn), &Connection::after_turn);
  }

  void after_turn() {
    const size_t of_head = std::min(moved_, unsent_head_.size());
    unsent_head_.remove_prefix(of_head);
    unsent_body_.remove_prefix(moved_ - of_head);
    shared_.traffic.sent_bytes += static_cast<std::int64_t>(std::exchange(moved_, 0));
    extend_deadline();
    unsent_head_.empty() && unsent_body_.empty() ? (this->*after_writing_)() : write_all(after_writing_);
  }

  void after_block() {
    if (streamed_ == stream_size_) return end_response();
    lanes_.post(Lane::blocks,
                [self = shared_from_this()] { self->read_block(std::get<Stream>(self->response_->body)); });
  }

  void end_response() {
    room_.reset();
    response_.reset();
    block_ = std::vector<char>();
    streaming_.reset();
    unanswered_.reset();
    if (keep_alive_) return input_.empty() ? receive() : parse();
    if (!uses_tls()) return finish();
    // Sends the notice that nothing more will come, and does not wait for the client's.
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    tls_->async_shutdown(later(&Connection::finish));
  }

  void finish() {
    ErrorCode ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    if (!discarding_) discard_input();
  }

  Socket socket_;
  const Executor executor_;
  Timer timer_;
  TransportCommons& shared_;
  Lanes& lanes_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  bool speaks_plainly_ = false;  // the client sent plain HTTP to a TLS port
  std::string client_;
  Counted open_;
  std::optional<Counted> body_;
  std::optional<Counted> unanswered_;
  std::optional<Counted> streaming_;
  Clock::time_point deadline_;

  size_t moved_ = 0;  // by the last read or write
  std::vector<char> received_;
  std::string input_;
  RequestParser parser_{shared_.limits.request};
  bool head_only_ = false;
  bool keep_alive_ = false;
  bool discarding_ = false;
  bool body_is_unread_ = false;
  bool awaits_continue_ = false;
  Receiver receiver_;

  std::shared_ptr<Wait> wait_;
  std::unique_ptr<Filling> filling_;
  Lane lane_ = Lane::index;
  SharedResponse response_;
  Lanes::Room room_;
  Step after_writing_ = nullptr;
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
  const std::string bytes = response_head(response, false).append(response.text());
  if (!shared.identity) ::send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  ::close(descriptor);
}

}  // namespace

void serve_client(int descriptor, bool ipv6, asio::io_context& loop, TransportCommons& shared, Lanes& lanes) {
  Socket socket(loop.get_executor());
  ErrorCode error;
  if (shared.traffic.connections >= shared.limits.connections ||
      socket.assign(ipv6 ? Tcp::v6() : Tcp::v4(), descriptor, error)) {
    return turn_away(descriptor, shared);
  }
  asio::post(loop,
             [client = std::make_shared<Connection>(std::move(socket), shared, lanes)] { client->start(); });
}

}  // namespace wheelyard
