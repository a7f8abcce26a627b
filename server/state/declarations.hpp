// What a wheel will declare, told before it is built: from a wheel of the same version, or from its build
// backend.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <variant>

#include "core/state/snapshot.hpp"
#include "server/http/http.hpp"
#include "server/state/options.hpp"
#include "store/yard.hpp"
#include "wheel/declaration.hpp"

namespace wheelyard {

class Declarations {
 public:
  using Answer = std::variant<Declaration, Refusal>;
  using Respond = std::function<Response(const Answer&)>;

  Declarations(Yard& yard, const ServerOptions& options);

  // Whether `tell` has anything to go by.
  bool can_tell(const Cell& cell, const Snapshot& snapshot) const;
  // From the likest wheel of the cell's version, if it has one.
  std::optional<Declaration> from_wheel(const Cell& cell, const Snapshot& snapshot) const;
  // A backend takes seconds, or minutes if its toolchain must be fetched. Backends are asked one at a time.
  Reply tell(const Spec& spec, const Snapshot& snapshot, Respond respond, std::optional<Filler> filler);
  // What installers were last told of that cell, if that is still remembered.
  std::optional<Declaration> told(const Cell& cell);

 private:
  using Clock = std::chrono::steady_clock;
  struct Question {
    Spec spec;
    Snapshot snapshot;
    std::vector<std::pair<std::weak_ptr<Wait>, Respond>> waiters;
  };
  struct Known {
    std::string key;
    Answer answer;
    Clock::time_point time;
  };

  Answer ask_backend(const Spec& spec, const Snapshot& snapshot) const;
  void remember(const Spec& spec, const Answer& answer);
  void work(const std::stop_token& stop);

  Yard& yard_;
  const ServerOptions options_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::deque<Question> questions_;  // the first may be under way
  std::map<Cell, Known> known_;
  std::jthread worker_;
};

}  // namespace wheelyard
