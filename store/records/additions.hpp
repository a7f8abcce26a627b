// Packages that requests have asked for, and that the matrix does not list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Addition {
  enum class State {
    waiting,
    allowed,  // a repository that `allow` covers. It counts only for as long as that is so
    approved,
    declined,
  };

  std::int64_t id = 0;
  std::string spec;  // a name, or git+URL@REF
  State state = State::waiting;
  Strings wanted;  // the builds to queue once it is granted, as VERSIONS/FLAVOUR/PYTHON/ARCH
  std::int64_t count = 0;
  UnixTime last_asked = 0;
};
std::string to_string(Addition::State state);

// Anybody can add to those that wait or are allowed. Beyond this many of a kind, the least wanted go.
constexpr int kMostAdditions = 200;

// Counts one request, unless it repeats one of the last minute. `state` replaces any but an admin's decision.
// Returns the state that it then has.
Addition::State record_addition(Yard& yard, const std::string& spec, Addition::State state,
                                const std::string& wanted);

// Most wanted first.
std::vector<Addition> list_additions(Yard& yard);

// None if there is no such addition.
std::optional<Addition> decide_addition(Yard& yard, std::int64_t id, bool approves, std::string_view actor);

void forget_wanted(Yard& yard, std::int64_t id, const std::string& wanted);

}  // namespace wheelyard
