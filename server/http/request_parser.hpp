// Turns a connection's bytes into requests.
#pragma once

#include "server/http/http.hpp"

namespace wheelyard {

struct RequestLimits {
  std::uint32_t header_bytes = 16 * 1024;
  std::uint64_t body_bytes = 64 * 1024;
  // May allow a request a larger body, from its method and path.
  std::function<BodyRule(const Request&)> body_rule;
};

class RequestParser {
 public:
  struct Unfinished {
    bool awaits_continue = false;  // said once: the client sends its body only after a 100
    size_t body_bytes = 0;         // so far
  };
  struct Finished {
    Request request;
    bool keep_alive = false;
    bool body_follows = false;  // it is streamed, and comes as Blocks
    bool awaits_continue = false;
  };
  struct Block {
    std::string bytes;
    bool is_last = false;
  };
  // A Response is a refusal, after which the connection must close.
  using Result = std::variant<Unfinished, Finished, Block, Response>;

  explicit RequestParser(const RequestLimits& limits);
  ~RequestParser();

  // Takes from the front of `input` what belongs to the next request.
  Result take(std::string& input);
  // Drops what it has of an unfinished request.
  void reset();

 private:
  struct State;
  const RequestLimits& limits_;
  std::unique_ptr<State> state_;
};

}  // namespace wheelyard
